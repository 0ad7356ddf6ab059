"""From a set that is already aligned to the same tables that a corpus and a KB give."""

from functools import reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from relpipe.bags.corpus import sentence_id
from relpipe.bags.inputs import account, read_input, reject, rejects, usable
from relpipe.bags.kb import indexed
from relpipe.bags.sources import Account, KnowledgeBase, LinkedCorpus
from relpipe.bags.splits import split_of_pair, unordered_pair
from relpipe.config import DATASET_CORPUS, Config, Dataset
from relpipe.formats.batches import EXPECTED, SCHEMAS
from relpipe.formats.files import find_files
from relpipe.formats.records import Entity, Instance
from relpipe.text.argument_types import ArgumentTypes

MAX_SENTENCE_CHARACTERS = 20_000
_SPLITS = ("train", "valid", "test")


def read_dataset(
    spark: SparkSession, dataset: Dataset, config: Config
) -> tuple[DataFrame, Account]:
    """The usable instances, each with its split."""
    given = dataset.splits()
    parts = [
        read_input(
            spark, find_files(paths, f"dataset.{split}"), Instance, dataset.format
        ).withColumn("split", F.lit(split))
        for split, paths in given.items()
    ]
    rows = reduce(DataFrame.union, parts)
    rows = reject(rows, F.col("head_id") == F.col("tail_id"), "the head is the tail", EXPECTED)
    too_long = F.length("text") > MAX_SENTENCE_CHARACTERS
    rows = reject(rows, too_long, f"over {MAX_SENTENCE_CHARACTERS:,} characters")
    rows = reject_leaks(rows).cache()
    counts = {
        split: account(
            rows.filter(rows.split == split), f"dataset.{split}", config.max_reject_share
        )
        for split in given
    }
    instances = usable(rows)
    if not dataset.valid:
        split_off = split_of_pair(config.bags.valid_share, 0)
        instances = instances.withColumn(
            "split", F.when(instances.split == "train", split_off).otherwise(instances.split)
        )
    return instances, Account("dataset", rejects(rows, "dataset"), counts)


def reject_leaks(rows: DataFrame) -> DataFrame:
    """A pair that is in two splits, in either order, stays only in the later one."""
    splits = F.array(*map(F.lit, _SPLITS))
    rank = F.when(F.col("reason").isNull(), F.array_position(splits, F.col("split")).cast("int"))
    latest = F.element_at(splits, F.max(rank).over(Window.partitionBy(*unordered_pair())))
    ranked = rows.withColumn("latest", latest)
    reason = F.concat(F.lit("its pair is also in the split "), "latest")
    return reject(ranked, ranked.split != ranked.latest, reason, EXPECTED).drop("latest")


def dataset_kb(instances: DataFrame, config: Config) -> KnowledgeBase:
    """The labels as triples, and each entity under the names that the sentences give it."""
    mentions = instances.select("text", F.inline(F.array(_mention("head"), _mention("tail"))))
    surface = F.substring("text", mentions.char_start + 1, mentions.char_end - mentions.char_start)
    names = mentions.groupBy("entity_id", surface.alias("name")).count().toArrow()
    # The commonest spelling comes first, and so becomes the main name.
    names = names.sort_by([("count", "descending"), ("name", "ascending")])
    records = pa.table(
        {
            f.name: names[f.name] if f.name in names.column_names else pa.nulls(len(names), f.type)
            for f in SCHEMAS[Entity]
        }
    )
    facts = instances.filter(F.col("relation").isNotNull())
    triples = facts.select("head_id", "relation", "tail_id").distinct().cache()
    edges = facts.filter(F.col("split") == "train").select("head_id", "tail_id").distinct()
    return indexed(records, triples, edges, ArgumentTypes.of([]), config)


def dataset_corpus(instances: DataFrame) -> LinkedCorpus:
    """Each distinct sentence once, as a document of its own, with the pairs that were given."""
    per_pair = instances.groupBy("text", "head_id", "tail_id").agg(
        F.min(F.struct(_mention("head"), _mention("tail"))).alias("pair"),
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
        "doc_id": F.lower(F.hex(F.xxhash64("text"))),
        "source": F.col("place.file"),
        "line": F.col("place.line"),
        "n_sentences": F.lit(1),
        "position": F.lit(0),
        "span": F.lit(1),
        "mentions": mentions,
    } | dict.fromkeys(("title", "url", "skipped"), F.lit(None).cast("string"))
    rows = grouped.withColumns(columns).withColumns(
        {"sentence_id": sentence_id(), "pairs": F.transform("given", numbered)}
    )
    rows = rows.drop("given").cache()
    return LinkedCorpus(documents=rows, sentences=rows)


def pair_splits(instances: DataFrame) -> DataFrame:
    return instances.select("head_id", "tail_id", "split").distinct()


def _mention(role: str) -> Column:
    return F.struct(
        F.col(f"{role}_id").alias("entity_id"),
        F.col(f"{role}_start").alias("char_start"),
        F.col(f"{role}_end").alias("char_end"),
    ).alias(role)
