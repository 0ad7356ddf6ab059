"""Splitting documents into linked sentences, and flagging duplicate sentences."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, IntegerType, StructField, StructType

from relpipe.config import Config
from relpipe.engines.shipping import Shipped
from relpipe.lake.spark_tables import spark_schema
from relpipe.models.allocator import keep_freed_memory
from relpipe.models.ner import discovery_of
from relpipe.text.align import align
from relpipe.text.name_index import open_index

DUPLICATE = "duplicate"
_ALIGNED_COLUMNS = ("position", "span", "text", "mentions", "pairs", "skipped", "types")
_SIGHTED_COLUMNS = (
    "is_new",
    "found_id",
    "name",
    "spellings",
    "kind",
    "n_mentions",
    "qualifier",
    "cues",
)


def link_documents(
    documents: DataFrame, index_file: Path, config: Config, ner_commits: Mapping[str, str]
) -> DataFrame:
    """Replace `text` and `mentions` with `n_sentences`, `sentences` and perhaps `sightings`."""
    limits, discovery = config.bags, discovery_of(config, ner_commits, _on_task_device)
    index = Shipped(documents.sparkSession, index_file)
    kept = documents.drop("text", "mentions").schema
    added = [StructField("n_sentences", IntegerType()), _rows_of("sentences", _ALIGNED_COLUMNS)]
    added += [_rows_of("sightings", _SIGHTED_COLUMNS)] if discovery else []
    schema = StructType(kept.fields + added)
    kept_names, names = kept.names, schema.names

    def link_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        keep_freed_memory()
        for batch in map(_with_null_mentions, batches):
            for part in _small_parts(batch):
                n_sentences, *rows = align(part, open_index(index.local_path()), limits, discovery)
                columns = [*(part[name] for name in kept_names), pa.array(n_sentences, pa.int32())]
                yield pa.record_batch([*columns, *rows][: len(names)], names)

    # Spark takes quadratic time to hand a run of null lists to Arrow.
    marks = {"is_raw": F.isnull("mentions"), "mentions": F.coalesce("mentions", F.array())}
    return documents.withColumns(marks).mapInArrow(link_batches, schema)


def identified(sentences: DataFrame) -> DataFrame:
    return sentences.withColumns(
        {
            "sentence_id": F.xxhash64("corpus", "doc_id", "position", "span"),
            "digest": F.xxhash64("text", "mentions"),
        }
    )


def linked_sentences(documents: DataFrame) -> DataFrame:
    return identified(documents.select("corpus", "doc_id", F.inline("sentences")))


def can_pair() -> Column:
    return F.col("skipped").isNull() | (F.col("skipped") == DUPLICATE)


def misflagged(sentences: DataFrame) -> DataFrame:
    """Find the sentences whose `duplicate` flag is wrong, without shuffling their text.

    The original is in the document with the lowest id, so new documents seldom displace it.
    """
    earliest = Window.partitionBy("digest").orderBy(
        F.length("doc_id"), "doc_id", "position", "span"
    )
    return (
        sentences.filter(can_pair())
        .drop("text", "mentions", "pairs", "types")
        .withColumn("is_copy", F.row_number().over(earliest) > 1)
        .filter(F.col("is_copy") == F.col("skipped").isNull())
    )


def reflagged(sentences: DataFrame, wrong: DataFrame) -> DataFrame:
    """Correct the flags that `misflagged` found `wrong`."""
    marked = sentences.join(wrong.select("sentence_id", "is_copy"), "sentence_id", "left")
    skipped = F.when(marked.is_copy, DUPLICATE).when(marked.is_copy.isNull(), F.col("skipped"))
    return marked.withColumn("skipped", skipped).drop("is_copy")


def _rows_of(table: str, columns: Sequence[str]) -> StructField:
    return StructField(table, ArrayType(StructType([spark_schema(table)[c] for c in columns])))


def _on_task_device(work: Callable[[Any], np.ndarray]) -> np.ndarray:
    from relpipe.engines.task_device import on_task_device  # Only `linker.ner` needs torch.

    return on_task_device(work)


def _with_null_mentions(batch: pa.RecordBatch) -> pa.RecordBatch:
    rows = pa.array(np.arange(len(batch)), mask=batch["is_raw"].to_numpy(zero_copy_only=False))
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    return pa.RecordBatch.from_pydict(columns | {"mentions": batch["mentions"].take(rows)})


def _small_parts(batch: pa.RecordBatch, size: int = 2 << 20) -> Iterator[pa.RecordBatch]:
    """Tokens take ten times the memory of their text, and linking is fastest in the CPU cache."""
    rows = max(1, len(batch) * size // max(1, batch["text"].nbytes))
    return (batch.slice(first, rows) for first in range(0, len(batch), rows))
