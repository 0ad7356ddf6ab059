"""Training shards: featurised bags in Parquet, with one row per bag and one folder per worker.

Petastorm cannot read ragged lists, so each ragged array is stored as bytes.
"""

import io
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relpipe.lake.store import Store
from relpipe.models.batch import Bags, Instances, concatenate
from relpipe.ragged import offsets_of
from relpipe.training.plan import Shard

_BAGS_PER_FILE = 4096
_SENTENCE_FIELDS = 5  # the sentence's length, then the start and end of head and tail


def write_shards(parts: Iterable[Bags], store: Store, split: str, workers: int) -> list[Shard]:
    """Assign bags to workers round-robin, so that shard sizes differ by at most one bag."""
    files: list[list[str]] = [[] for _ in range(workers)]
    sizes = [0] * workers
    for number, bags in enumerate(in_groups(parts, _BAGS_PER_FILE * workers)):
        for worker in range(min(workers, len(bags.labels))):
            share, content = bags.take(np.arange(worker, len(bags.labels), workers)), io.BytesIO()
            pq.write_table(_encode(share), content, use_dictionary=False, write_statistics=False)
            files[worker].append(f"{split}/worker-{worker}/{number:06}.parquet")
            store.write(files[worker][-1], content.getvalue())
            sizes[worker] += len(share.labels)
    return [Shard(store, *shard) for shard in zip(files, sizes, strict=True)]


def in_groups(parts: Iterable[Bags], size: int) -> Iterator[Bags]:
    """Regroup the bags into groups of `size`. The last group may be smaller."""
    waiting: list[Bags] = []
    for part in parts:
        waiting.append(part)
        n_waiting = sum(len(bags.labels) for bags in waiting)
        if n_waiting >= size:
            joined, whole = concatenate(waiting), n_waiting - n_waiting % size
            yield from (joined.take(np.arange(at, at + size)) for at in range(0, whole, size))
            waiting = [joined.take(np.arange(whole, n_waiting))] if whole < n_waiting else []
    if waiting:
        yield concatenate(waiting)


def decode(columns: Mapping[str, np.ndarray]) -> Bags:
    tokens, fields = (
        np.frombuffer(bytearray().join(columns[c]), np.int32) for c in ("tokens", "sentences")
    )
    sentences = fields.reshape(-1, _SENTENCE_FIELDS)
    labels = np.frombuffer(bytearray().join(columns["labels"]), np.uint8) / np.float32(255)
    return Bags(
        Instances(
            tokens, offsets_of(sentences[:, 0]), np.arange(len(sentences)), sentences[:, 1:].copy()
        ),
        offsets_of(columns["size"]),
        labels.reshape(len(columns["size"]), -1),
        np.array(columns["n_sentences"]),
    )


def _encode(bags: Bags) -> pa.Table:
    """Each instance must have its own copy of its sentence, as after `Bags.take`."""
    instances = bags.instances
    sentences = np.column_stack([np.diff(instances.offsets), instances.spans]).astype(np.int32)
    return pa.table(
        {
            "tokens": as_bytes(instances.tokens.astype(np.int32), instances.offsets[bags.offsets]),
            "sentences": as_bytes(sentences, bags.offsets),
            "labels": as_bytes(
                np.round(bags.labels * 255).astype(np.uint8), np.arange(len(bags.offsets))
            ),
            "size": np.diff(bags.offsets),
            "n_sentences": bags.n_sentences,
        }
    )


def as_bytes(rows: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """The bytes of the `rows` from each offset to the next."""
    rows = np.ascontiguousarray(rows)
    byte_offsets = (offsets * rows[:1].nbytes).astype(np.int32)
    buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(rows)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
