"""Reading a dataset that is already aligned, as rows for the usual tables."""

from functools import reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from relpipe.config import DATASET_CORPUS, Config, Dataset
from relpipe.corpus.ingesting import account, read_input, reject, usable
from relpipe.corpus.linking import identified
from relpipe.corpus.storing import reject_purged
from relpipe.formats.batches import EXPECTED
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.records import Instance
from relpipe.kb.splits import split_by, unordered_pair
from relpipe.kb.supplied_names import mention_names
from relpipe.lake.spark_tables import SparkTables

MAX_SENTENCE_CHARACTERS = 20_000
_SPLITS = ("train", "valid", "test")


def read_dataset(
    tables: SparkTables, dataset: Dataset, config: Config
) -> tuple[DataFrame, DataFrame, dict[str, dict[str, int]]]:
    """Return all the records, the usable instances with their splits, and the counts."""
    given = dataset.splits()
    parts = [
        read_input(
            tables.spark, dataset_files(dataset, split), Instance, dataset.format
        ).withColumn("split", F.lit(split))
        for split in given
    ]
    rows = reduce(DataFrame.union, parts)
    if dataset.kind == "bags":
        rows = reject(rows, F.col("head_id") == F.col("tail_id"), "the head is the tail", EXPECTED)
    unit, key = ("pair", unordered_pair()) if dataset.kind == "bags" else ("text", [_letters()])
    rows = reject_purged(reject_long(rows), tables, DATASET_CORPUS, doc_id())
    rows = tables.keep(reject_leaks(rows, unit, key))
    counts = {
        split: account(
            rows.filter(rows.split == split), f"dataset.{split}", config.max_reject_share
        )
        for split in given
    }
    instances = usable(rows)
    if not dataset.valid:
        split_off = split_by(key, config.bags.valid_share, 0)
        instances = instances.withColumn(
            "split", F.when(instances.split == "train", split_off).otherwise(instances.split)
        )
    return rows, instances, counts


def doc_id() -> Column:
    """Each distinct sentence of a dataset is a document."""
    return F.lower(F.hex(F.xxhash64("text")))


def reject_long(rows: DataFrame) -> DataFrame:
    too_long = F.length("text") > MAX_SENTENCE_CHARACTERS
    return reject(rows, too_long, f"over {MAX_SENTENCE_CHARACTERS:,} characters")


def reject_leaks(rows: DataFrame, unit: str, key: list[Column]) -> DataFrame:
    """A pair or a text that is in two splits stays only in the later one."""
    splits = F.array(*map(F.lit, _SPLITS))
    rank = F.when(F.col("reason").isNull(), F.array_position(splits, F.col("split")).cast("int"))
    latest = F.element_at(splits, F.max(rank).over(Window.partitionBy(*key)))
    ranked = rows.withColumn("latest", latest)
    reason = F.concat(F.lit(f"its {unit} is also in the split "), "latest")
    return reject(ranked, ranked.split != ranked.latest, reason, EXPECTED).drop("latest")


def dataset_names(instances: DataFrame) -> pa.Table:
    """Entity records, with the names that the sentences give."""
    return mention_names(
        instances.select("text", F.inline(F.array(mention("head"), mention("tail"))))
    )


def dataset_sentences(instances: DataFrame) -> DataFrame:
    """Rows for `documents` and `sentences`: each text once, with the pairs that were given."""
    per_pair = instances.groupBy("text", "head_id", "tail_id").agg(
        F.min(F.struct(mention("head"), mention("tail"))).alias("pair"),
        F.min(F.struct("file", "line")).alias("place"),
    )
    grouped = per_pair.groupBy("text").agg(
        F.array_sort(F.collect_list("pair")).alias("given"), F.min("place").alias("place")
    )
    mentions = F.array_distinct(F.concat("given.head", "given.tail"))

    def numbered(pair: Column) -> Column:
        return F.struct(
            *(
                (F.array_position("mentions", pair[role]) - 1).cast("int").alias(role)
                for role in ("head", "tail")
            )
        )

    columns = {
        "corpus": F.lit(DATASET_CORPUS),
        "doc_id": doc_id(),
        "source": F.col("place.file"),
        "line": F.col("place.line"),
        "n_sentences": F.lit(1),
        "position": F.lit(0),
        "span": F.lit(1),
        "mentions": mentions,
    }
    rows = identified(grouped.withColumns(columns))
    return rows.withColumn("pairs", F.transform("given", numbered)).drop("given")


def pair_splits(instances: DataFrame) -> DataFrame:
    return instances.select("head_id", "tail_id", "split").distinct()


def _letters() -> Column:
    """The text in lower case and without spaces."""
    return F.regexp_replace(F.lower("text"), r"\s", "")


def mention(role: str) -> Column:
    return F.struct(
        F.col(f"{role}_id").alias("entity_id"),
        F.col(f"{role}_start").alias("char_start"),
        F.col(f"{role}_end").alias("char_end"),
    ).alias(role)
