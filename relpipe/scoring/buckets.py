"""Gathering each pair's instances in one bucket, as tokens.

Spark takes longer to shuffle a row than the nets take to score it. So a row here is a block: the
bytes of all the instances that one batch of sentences has for one bucket.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from relpipe.models.batch import Instances
from relpipe.models.featuriser import Featuriser, MarkedText
from relpipe.ragged import offsets_of
from relpipe.text.align import marked_pairs
from relpipe.training.shards import as_bytes

SENTENCE_COLUMNS = ["corpus", "sentence_id", "text", "mentions", "pairs", "skipped"]
BLOCK = pa.schema([("bucket", pa.int64()), ("records", pa.binary()), ("tokens", pa.binary())])
_SAME_SENTENCE = -1
_RECORD = np.dtype(
    [
        ("key", np.uint64),
        ("sentence_id", np.int64),
        ("pair_number", np.int32),  # in the sentence's `pairs`
        ("n_tokens", np.int32),  # or _SAME_SENTENCE, as the record before
        ("spans", np.int32, 4),
    ]
)


class Bucket(NamedTuple):
    instances: Instances
    key: np.ndarray  # [instances] as from `pair_keys`
    sentence_id: np.ndarray
    pair_number: np.ndarray

    @classmethod
    def of(cls, blocks: pd.DataFrame) -> Bucket:
        records = np.frombuffer(bytearray().join(blocks["records"]), _RECORD)
        tokens = np.frombuffer(bytearray().join(blocks["tokens"]), np.int32)
        opens = records["n_tokens"] != _SAME_SENTENCE
        offsets = offsets_of(records["n_tokens"][opens])
        instances = Instances(tokens, offsets, opens.cumsum() - 1, records["spans"])
        return cls(instances, records["key"], records["sentence_id"], records["pair_number"])


def pair_keys(corpora: pa.Array, ends: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Two hashes of each pair. `ends` has each pair's head and then its tail.

    The first is its key, which differs from the reverse pair's only in the last bit. The second
    chooses the bucket, so two pairs must agree in both to be mistaken for each other.
    """
    head, tail = _hashes(ends).reshape(-1, 2).T
    low, high = np.minimum(head, tail), np.maximum(head, tail) ^ _hashes(corpora)
    return pd.util.hash_array(low ^ pd.util.hash_array(high)) << 1 | (head > tail), low + high


def blocks_of(sentences: pa.RecordBatch, featuriser: Featuriser, n_buckets: int) -> pa.RecordBatch:
    """Every one of the `sentences` must have a pair, and none be skipped."""
    texts, sentence, spans, ends = marked_pairs(sentences.to_struct_array())
    key, spread = pair_keys(sentences["corpus"].take(sentence), ends)
    bucket = (spread % n_buckets).astype(np.int64)
    order = np.argsort(bucket, kind="stable")
    buckets, first = np.unique(bucket[order], return_index=True)
    instances = featuriser(MarkedText(texts, sentence, spans)).sharing(order, apart=first)

    records = np.empty(len(order), _RECORD)
    records["key"], records["spans"] = key[order], instances.spans
    records["sentence_id"] = sentences["sentence_id"].to_numpy()[sentence[order]]
    records["pair_number"] = order - np.searchsorted(sentence, sentence)[order]
    records["n_tokens"] = _SAME_SENTENCE
    records["n_tokens"][np.diff(instances.sentence, prepend=-1) > 0] = np.diff(instances.offsets)
    first_tokens = np.append(instances.offsets[instances.sentence[first]], len(instances.tokens))
    columns = [
        pa.array(buckets),
        as_bytes(records.view(np.uint8), np.append(first, len(records)) * _RECORD.itemsize),
        as_bytes(instances.tokens.astype(np.int32), first_tokens),
    ]
    return pa.record_batch(columns, schema=BLOCK)


def _hashes(ids: pa.Array) -> np.ndarray:
    coded = ids.dictionary_encode()
    distinct = coded.dictionary.to_numpy(zero_copy_only=False)
    return pd.util.hash_array(distinct, categorize=False)[coded.indices.to_numpy()]
