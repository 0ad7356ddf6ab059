"""Streaming one pinned version of the `examples` table, without Spark."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relpipe.errors import UserError
from relpipe.lake.schemas import SPANS
from relpipe.lake.state import ExampleSource
from relpipe.lake.tables import Lake
from relpipe.models.batch import Bags
from relpipe.models.featuriser import Featuriser, MarkedText
from relpipe.ragged import offsets_of


@dataclass(frozen=True)
class Examples:
    lake: Lake
    version: int
    most_held_out: int = sys.maxsize  # The first bags of a split are a random sample of it.

    def batches(
        self, split: str, columns: list[str] | None = None, size: int = 1024
    ) -> Iterator[pa.RecordBatch]:
        """A split's bags in the order of `shuffle_key`, however Spark cut them into files."""
        stored = self.lake.files("examples", self.version, split)
        files = (self.lake.parquet("examples", file) for file in stored)
        left = sys.maxsize if split == "train" else self.most_held_out
        for file in sorted((file for file in files if file.metadata.num_rows), key=_first_key):
            for batch in file.iter_batches(size, columns=columns, use_threads=False):
                yield batch.slice(0, min(left, len(batch)))
                if (left := left - len(batch)) <= 0:
                    return

    def sentences(self, columns: list[str], about: int) -> pa.Table:
        """A sample of the corpus that the examples came from, in a fixed order."""
        # Ids are hashes, so a range of them is a random sample, whichever files hold it.
        files = self.lake.files("sentences", partition=self.source.corpus)
        share = min(1, about / sum(file.rows for file in files))
        return pa.Table.from_batches(
            batch.filter(pa.array(np.abs(batch["sentence_id"].to_numpy() / 2.0**63) <= share))
            for file in files
            for batch in self.lake.parquet("sentences", file).iter_batches(columns=columns)
        ).sort_by("sentence_id")

    @property
    def source(self) -> ExampleSource:
        if not self.lake.state.examples:
            raise UserError(f"{self.lake.root} has no bags; run `relpipe build-bags` first")
        return self.lake.state.examples

    def require_kind(self, kind: str) -> None:
        if self.source.kind != kind:
            raise UserError(f"{self.lake.root} holds no {kind}; run `relpipe build-bags` first")

    def count(self, split: str) -> int:
        return sum(file.rows for file in self.lake.files("examples", self.version, split))

    def write_trained_pairs(self, file: Path, further: pa.Table | None = None) -> None:
        schema = pa.schema([("head_id", pa.string()), ("tail_id", pa.string())])
        with pq.ParquetWriter(file, schema) as writer:
            for batch in self.batches("train", schema.names, 1 << 20):
                writer.write_batch(pa.record_batch(batch.columns, schema=schema))
            if further:
                writer.write_table(further.cast(schema))

    def relations(self, split: str) -> list[str]:
        found: set[str] = set()
        for batch in self.batches(split, ["labels"], 65536):
            found.update(pc.unique(batch["labels"].flatten()).to_pylist())
        return sorted(found)


def marked_text(batch: pa.RecordBatch) -> MarkedText:
    sentences = batch["sentences"].flatten()
    spans = np.stack([sentences.field(name).to_numpy() for name in SPANS], axis=1)
    texts = sentences.field("text").to_numpy(zero_copy_only=False).tolist()
    return MarkedText(texts, np.arange(len(texts)), spans)


def label_matrix(lists: pa.Array, relations: Sequence[str]) -> np.ndarray:
    """Return booleans of shape [lists, relations]. Labels outside `relations` are left out."""
    labels = np.zeros((len(lists), len(relations) + 1), bool)
    column = pc.index_in(lists.flatten(), pa.array(relations, pa.string()))
    row = pc.list_parent_indices(lists).to_numpy()
    labels[row, column.fill_null(len(relations)).to_numpy()] = True
    return labels[:, :-1]


def class_numbers(labels: np.ndarray) -> np.ndarray:
    """Each sentence's place in `Card.classes`, from its row of a label matrix."""
    return np.where(labels.any(1), labels.argmax(1) + 1, 0)


def featurised(
    batch: pa.RecordBatch,
    featuriser: Featuriser,
    relations: Sequence[str],
    hide_names: bool = False,
) -> Bags:
    return Bags(
        featuriser(marked_text(batch), hide_names),
        offsets_of(pc.list_value_length(batch["sentences"]).to_numpy()),
        label_matrix(batch["labels"], relations),
        np.array(batch["n_sentences"]),
    )


def _first_key(file: pq.ParquetFile) -> int:
    column = file.schema.names.index("shuffle_key")
    return file.metadata.row_group(0).column(column).statistics.min
