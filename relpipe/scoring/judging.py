"""Deciding which facts to accept: calibration, thresholds, reviewers' verdicts and conflicts."""

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from relpipe.bags.labelling import PAIR
from relpipe.bags.traits import FACT, both_ways, canonical, traits_of
from relpipe.config import Config, Score
from relpipe.lake.spark_tables import SparkTables, spark_schema
from relpipe.metrics.calibration import calibrate, judged
from relpipe.metrics.traits import Traits

_MAX_VALIDATION_FACTS = 1_000_000  # The driver fits the curves, on a sample if there are more.


def confirmed_relations(tables: SparkTables, config: Config) -> DataFrame:
    """The pairs with a fact that a reviewer found true, and those relations as `confirmed`."""
    reviews = tables.read("reviews").filter("verdict")
    if tables.changes.files("reviews"):
        reviews = both_ways(reviews, traits_of(tables.read("triples"), config.relations))
    return reviews.groupBy(PAIR).agg(F.collect_set("relation").alias("confirmed"))


def verdicts_of(reviews: DataFrame, traits: Traits) -> DataFrame:
    """One row per fact. If it was reviewed from both sides, the later review stands."""
    latest = F.max(F.struct("reviewed_at", "verdict", "score")).alias("latest")
    return canonical(reviews, traits).groupBy(FACT).agg(latest).select(*FACT, "latest.*")


def measure_relations(
    facts: DataFrame,
    bags: DataFrame,
    new_verdicts: DataFrame,
    relations: list[str],
    traits: Traits,
    settings: Score,
) -> DataFrame:
    """The rows of `relation_metrics`. `new_verdicts` are on facts that the KB lacks."""
    valid = bags.filter("split = 'valid'").select(PAIR)
    sample = (
        facts.filter(~F.col("seen_in_training") & (F.col("support") >= settings.min_support))
        .filter(F.col("score") >= settings.min_score)
        .join(valid.union(valid.select(PAIR[::-1])), PAIR, "semi")
        .orderBy(F.xxhash64(*FACT))
        .limit(_MAX_VALIDATION_FACTS)
    )
    number = {relation: n for n, relation in enumerate(relations)}
    validation, reviewed = (
        judged(
            [
                (number[name], score, holds)
                for name, score, holds in rows.collect()
                if name in number
            ]
        )
        for rows in (
            sample.select("relation", "score", "in_kb"),
            new_verdicts.select("relation", "score", "verdict").dropna(),
        )
    )
    curves = calibrate(len(relations), validation, reviewed, settings.precision, settings.min_score)
    rows = [
        {name: round(v, 6) if isinstance(v, float) else v for name, v in curve._asdict().items()}
        | {
            "relation": relation,
            "n_reviews": int((reviewed.relation == n).sum()),
            "symmetric": relation in traits.symmetric,
            "inverse": traits.inverses.get(relation),
            "single_valued": relation in traits.single_valued,
            "inverse_single_valued": traits.inverses.get(relation) in traits.single_valued,
        }
        for n, (relation, curve) in enumerate(zip(relations, curves, strict=True))
    ]
    schema = spark_schema("relation_metrics")
    table = pa.Table.from_pylist(rows, to_arrow_schema(schema))
    return facts.sparkSession.createDataFrame(table, schema).coalesce(1)


def accept(facts: DataFrame, metrics: DataFrame, verdicts: DataFrame, settings: Score) -> DataFrame:
    curves = F.broadcast(metrics.select("relation", "slope", "intercept", "threshold"))
    score = F.least(F.greatest("score", F.lit(1e-6)), F.lit(1 - 1e-6))
    log_odds = F.col("slope") * F.log(score / (1 - score)) + F.col("intercept")
    passes = (F.col("score") >= F.col("threshold")) & (F.col("support") >= settings.min_support)
    return (
        facts.join(curves, "relation")
        .join(verdicts.select(*FACT, "verdict"), FACT, "left")
        .withColumn("probability", F.round(1 / (1 + F.exp(-log_odds)), 6))
        .withColumn("accepted", F.coalesce("verdict", passes))
    )


def mark_conflicts(facts: DataFrame, known: DataFrame, traits: Traits) -> DataFrame:
    """Mark the facts whose head has another tail in a single-valued relation. `known` is the KB."""
    if not traits.single_valued:
        return facts

    def single(rows: DataFrame) -> DataFrame:
        return both_ways(rows, traits).filter(F.col("relation").isin(traits.single_valued))

    slot = ["head_id", "relation"]
    claims = single(facts.select(*FACT, F.struct(*FACT).alias("fact"), "in_kb", "accepted"))
    taken = single(known).select(*slot, F.lit(True).alias("is_taken")).distinct()
    rivals = F.count_if("accepted").over(Window.partitionBy(slot)) - F.col("accepted").cast("int")
    conflict = F.when(F.col("in_kb"), None).when(F.col("is_taken"), "kb").when(rivals > 0, "facts")
    conflicts = claims.join(taken, slot, "left").withColumn("conflict", conflict)
    worst = conflicts.groupBy("fact").agg(F.max("conflict").alias("conflict"))
    return facts.join(worst.select("fact.*", "conflict"), FACT, "left")
