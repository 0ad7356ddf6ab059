"""From a corpus's files to its documents and linked sentences."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, IntegerType, StructField, StructType

from relpipe.bags.inputs import account, read_input, reject_repeats, rejects, usable
from relpipe.bags.sources import Account, LinkedCorpus
from relpipe.config import Bags, Config, Corpus
from relpipe.engines.spark import Shipped
from relpipe.formats.files import find_files
from relpipe.formats.records import Document
from relpipe.lake.spark_tables import spark_schema
from relpipe.text.align import align
from relpipe.text.name_index import open_index

_ALIGNED_COLUMNS = ("position", "span", "text", "mentions", "pairs", "skipped")


def read_corpus(
    spark: SparkSession, name: str, corpus: Corpus, index_file: Path, config: Config
) -> tuple[LinkedCorpus, Account]:
    files = find_files(corpus.paths, f"corpus {name}", corpus.columns)
    rows = read_input(spark, files, Document, corpus.format)
    cores = spark.sparkContext.defaultParallelism
    if len(files) < cores:  # One task reads a file, but every core can link.
        rows = rows.repartition(cores, "file", "line")
    rows = reject_repeats(
        link_documents(rows, index_file, config.bags, config.linker.ner).cache(), "doc_id"
    )
    counts = {"documents": account(rows, f"corpus {name}", config.max_reject_share)}

    documents = usable(rows).withColumns({"corpus": F.lit(name), "source": F.col("file")})
    sentences = mark_duplicates(linked_sentences(documents))
    counts |= count_sentences(documents, sentences)
    input_name = f"corpus.{name}"
    return LinkedCorpus(documents, sentences), Account(
        input_name, rejects(rows, input_name), counts
    )


def link_documents(
    documents: DataFrame, index_file: Path, limits: Bags, ner: str | None = None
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
        for batch in batches:
            for part in _small_parts(batch):
                n_sentences, sentences = align(part, open_index(index.local_path()), limits, ner)
                columns = [part[column] for column in kept_names]
                yield pa.record_batch(
                    [*columns, pa.array(n_sentences, pa.int32()), sentences], names
                )

    return documents.mapInArrow(link_batches, schema)


def sentence_id() -> Column:
    return F.xxhash64("corpus", "doc_id", "position", "span")


def linked_sentences(documents: DataFrame) -> DataFrame:
    return documents.select("corpus", "doc_id", F.inline("sentences")).withColumn(
        "sentence_id", sentence_id()
    )


def mark_duplicates(sentences: DataFrame) -> DataFrame:
    """Skip all but one of the sentences that have the same text and links. No text is shuffled."""
    first = F.min("sentence_id").over(Window.partitionBy("corpus", "content"))
    copies = (
        sentences.filter(F.col("skipped").isNull())
        .select("corpus", "sentence_id", F.xxhash64("text", "mentions").alias("content"))
        .select("sentence_id", (F.col("sentence_id") != first).alias("is_copy"))
        .filter("is_copy")
        .cache()
    )
    copies.count()  # Once Spark knows that they are few, it broadcasts them.
    skipped = F.when(F.col("is_copy"), "duplicate").otherwise(F.col("skipped"))
    return (
        sentences.join(copies, "sentence_id", "left").withColumn("skipped", skipped).drop("is_copy")
    )


def count_sentences(documents: DataFrame, sentences: DataFrame) -> dict[str, dict[str, int]]:
    """How many sentences, and passages of several, were used or skipped for each reason."""
    read = documents.agg(F.sum("n_sentences")).collect()[0][0]
    kind = F.when(F.col("span") == 1, "sentences").otherwise("passages")
    counts: dict[str, dict[str, int]] = {"sentences": {"read": 0, "used": 0}}
    for key, outcome, n in sorted(
        sentences.groupBy(kind, F.coalesce("skipped", F.lit("used"))).count().collect()
    ):
        counts.setdefault(key, {"read": 0, "used": 0})[outcome] = n
        counts[key]["read"] += n
    counts["sentences"] |= {"read": read, "no_entity": read - counts["sentences"]["read"]}
    return counts


def _small_parts(batch: pa.RecordBatch, size: int = 2 << 20) -> Iterator[pa.RecordBatch]:
    """Tokens take ten times the room of their text, and are quickest while they fit the cache."""
    rows = max(1, len(batch) * size // max(1, batch["text"].nbytes))
    return (batch.slice(first, rows) for first in range(0, len(batch), rows))
