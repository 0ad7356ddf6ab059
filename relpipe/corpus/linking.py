"""Splitting documents into linked sentences, and flagging duplicate sentences."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, IntegerType, StructField, StructType

from relpipe.config import BagSettings
from relpipe.engines.shipping import Shipped
from relpipe.lake.spark_tables import spark_schema
from relpipe.models.allocator import keep_freed_memory
from relpipe.text.align import align
from relpipe.text.name_index import open_index

DUPLICATE = "duplicate"
_ALIGNED_COLUMNS = ("position", "span", "text", "mentions", "pairs", "skipped", "types")


def link_documents(
    documents: DataFrame, index_file: Path, limits: BagSettings, ner: str | None = None
) -> DataFrame:
    """Replace `text` and `mentions` with `n_sentences` and the linked `sentences`."""
    index = Shipped(documents.sparkSession, index_file)
    kept = documents.drop("text", "mentions").schema
    sentence = StructType([spark_schema("sentences")[column] for column in _ALIGNED_COLUMNS])
    added = [
        StructField("n_sentences", IntegerType()),
        StructField("sentences", ArrayType(sentence)),
    ]
    schema = StructType(kept.fields + added)
    kept_names, names = kept.names, schema.names

    def link_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        keep_freed_memory()
        for batch in map(_with_null_mentions, batches):
            for part in _small_parts(batch):
                n_sentences, sentences = align(part, open_index(index.local_path()), limits, ner)
                columns = [part[column] for column in kept_names]
                yield pa.record_batch(
                    [*columns, pa.array(n_sentences, pa.int32()), sentences], names
                )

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


def _with_null_mentions(batch: pa.RecordBatch) -> pa.RecordBatch:
    rows = pa.array(np.arange(len(batch)), mask=batch["is_raw"].to_numpy(zero_copy_only=False))
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    return pa.RecordBatch.from_pydict(columns | {"mentions": batch["mentions"].take(rows)})


def _small_parts(batch: pa.RecordBatch, size: int = 2 << 20) -> Iterator[pa.RecordBatch]:
    """Tokens take ten times the memory of their text, and linking is fastest in the CPU cache."""
    rows = max(1, len(batch) * size // max(1, batch["text"].nbytes))
    return (batch.slice(first, rows) for first in range(0, len(batch), rows))
