"""From linked sentences to labelled bags, and the examples that training reads."""

from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from relpipe.config import BagSettings
from relpipe.corpus.instances import instances
from relpipe.kb.new_entities import has_new_end
from relpipe.kb.splits import draw, split_of_pair
from relpipe.lake.schemas import PAIR, SPANS

MAX_HELD_OUT_SENTENCES = 1000
"""Held-out bags keep all their sentences, as in scoring, up to this limit on a row's size."""


def label_bags(sentences: DataFrame, triples: DataFrame) -> DataFrame:
    """One row per ordered pair, with all its KB relations. A pair that has none is NA."""
    labels = triples.groupBy(PAIR).agg(F.array_sort(F.collect_set("relation")).alias("labels"))
    # A pair is not NA just because the KB lacks one of its entities.
    marked = labels.select(*PAIR, F.lit(True).alias("has_label")).filter(has_new_end())
    pairs = instances(sentences).select(PAIR).join(F.broadcast(marked), PAIR, "left")
    bags = (
        pairs.filter(~has_new_end() | pairs.has_label)
        .groupBy(PAIR)
        .agg(F.count("*").alias("n_sentences"))
    )
    no_labels = F.array().cast("array<string>")
    return bags.join(labels, PAIR, "left").withColumn("labels", F.coalesce("labels", no_labels))


def assign_splits(
    bags: DataFrame, settings: BagSettings, given: DataFrame | None = None
) -> DataFrame:
    if given is not None:
        return bags.join(given, PAIR)
    return bags.withColumn("split", split_of_pair(settings.valid_share, settings.test_share))


def sample_examples(
    bags: DataFrame, settings: BagSettings, seed: int, reviewed: DataFrame | None = None
) -> DataFrame:
    """Add `n_examples`. Only training samples its NA bags, and it keeps the reviewed ones."""
    is_na, is_train = F.size("labels") == 0, F.col("split") == "train"
    n_na, n_positive = bags.filter(is_train).agg(F.count_if(is_na), F.count_if(~is_na)).collect()[0]
    na_share = settings.na_per_positive * n_positive / max(1, n_na)
    reviewed = bags.limit(0) if reviewed is None else reviewed
    bags = bags.join(reviewed.select(*PAIR, F.lit(0.0).alias("draw")).distinct(), PAIR, "left")
    cap = (
        F.when(~is_train, MAX_HELD_OUT_SENTENCES)
        .when(is_na & (F.coalesce("draw", draw(*PAIR, F.lit(seed))) >= na_share), 0)
        .otherwise(settings.max_sentences)
    )
    return bags.withColumn("n_examples", F.least("n_sentences", cap).cast("int")).drop("draw")


def collect_examples(
    bags: DataFrame, sentences: DataFrame, settings: BagSettings, seed: int
) -> DataFrame:
    """The sampled bags with their sentences, in a seeded order. Text is joined in last."""
    # Spark sorts by the start of the first column, and compares whole rows only in a tie.
    bag = ["shuffle_key", *PAIR]
    order = Window.partitionBy(bag).orderBy(F.xxhash64("sentence_id", F.lit(seed)))
    chosen = (
        instances(sentences)
        .select(*PAIR, "sentence_id", *SPANS)
        .join(bags.filter(F.col("n_examples") > 0), PAIR)
        .withColumn("shuffle_key", F.xxhash64(*PAIR, F.lit(seed + 1)))
        .withColumn("place", F.row_number().over(order))
        # Spark applies a constant limit before it shuffles, which shrinks the largest bags.
        .filter(F.col("place") <= max(MAX_HELD_OUT_SENTENCES, settings.max_sentences))
        .filter(F.col("place") <= F.col("n_examples"))
        .join(sentences.filter("skipped IS NULL").select("sentence_id", "text"), "sentence_id")
    )
    placed = F.struct("place", F.struct("sentence_id", "text", *SPANS).alias("sentence"))
    return (
        chosen.repartitionByRange("shuffle_key")
        .groupBy(*bag, "split", "labels", "n_sentences")
        .agg(F.sort_array(F.collect_list(placed))["sentence"].alias("sentences"))
        .sortWithinPartitions("split", "shuffle_key")
    )


def count_bags(bags: DataFrame) -> dict[str, Any]:
    """Per split: the bags, and what became of their instances."""
    is_sampled = F.col("n_examples") > 0
    left_out = F.col("n_sentences") - F.col("n_examples")
    counts = bags.groupBy("split").agg(
        F.count("*").alias("bags"),
        F.count_if(F.size("labels") > 0).alias("positive_bags"),
        F.sum("n_sentences").alias("instances"),
        F.sum("n_examples").alias("used"),
        F.sum(F.when(is_sampled, left_out).otherwise(0)).alias("over_cap"),
        F.sum(F.when(is_sampled, 0).otherwise(left_out)).alias("na_not_sampled"),
    )
    rows = [row.asDict() for row in counts.collect()]
    return {row.pop("split"): row for row in rows}
