"""Judging facts in Spark: joining the KB and the reviews, and applying the acceptance rule."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from relpipe.config import Config
from relpipe.facts.calibration import LEAST_SCORE
from relpipe.facts.precisions import BANDS
from relpipe.facts.standards import HEAVIEST
from relpipe.facts.traits import Traits
from relpipe.kb.canonical import both_ways, canonical, traits_of
from relpipe.kb.echoes import independent_triples
from relpipe.lake.schemas import FACT, PAIR, arrow_schema
from relpipe.lake.spark_tables import SparkTables, spark_schema

_MAX_SAMPLE = 200_000  # The driver fits the curves, on a sample if there are more facts.
RATED = ("outweighed_by", "log_odds", "probability")
_SLOT = ["head_id", "relation"]
_SIGNS = ("relation", "score", "support", "checked", "pair_in_kb", "role_fit", *HEAVIEST.values())
_SIGNS += ("head_is_new", "tail_is_new")


def confirmed_facts(tables: SparkTables, config: Config) -> pa.Table:
    """Those that a reviewer found true, each also as its other side would state it."""
    if not tables.count("reviews"):
        return arrow_schema("reviews").empty_table().select(FACT)
    traits = traits_of(independent_triples(tables), config.relations)
    return both_ways(tables.read("reviews").filter("verdict"), traits).select(FACT).toArrow()


def verdicts_of(reviews: DataFrame, traits: Traits) -> DataFrame:
    """One row per fact. If it was reviewed from both sides, the later review stands."""
    latest = F.max(F.struct("reviewed_at", "verdict", "log_odds")).alias("latest")
    return canonical(reviews, traits).groupBy(FACT).agg(latest).select(*FACT, "latest.*")


def with_kb(rows: DataFrame, triples: DataFrame, traits: Traits) -> DataFrame:
    """Add `in_kb`, `is_known` (the same without echoes) and `pair_in_kb` (in another relation)."""
    is_known = F.max(F.expr("is_echo IS NOT TRUE")).alias("is_known")
    known = canonical(triples, traits).groupBy(FACT).agg(is_known).withColumn("in_kb", F.lit(True))
    ends = {"one": F.least(*PAIR), "other": F.greatest(*PAIR)}
    per_pair = known.filter("is_known").withColumns(ends).groupBy(*ends).count()
    return (
        rows.join(known, FACT, "left")
        .fillna(False, ["in_kb", "is_known"])
        .withColumns(ends)
        .join(per_pair, list(ends), "left")
        .withColumn("pair_in_kb", F.coalesce("count", F.lit(0)) > F.col("is_known").cast("int"))
        .drop("count", *ends)
    )


def with_heaviest(facts: DataFrame) -> DataFrame:
    own = F.when(facts.is_listed, F.struct(*HEAVIEST))
    heaviest = F.max(own).over(Window.partitionBy(*PAIR, "sentence"))
    return facts.withColumns({column: heaviest[name] for name, column in HEAVIEST.items()})


def sample_for_calibration(facts: DataFrame, bags: DataFrame) -> pa.Table:
    """Sample the held-out facts, and others that the checker read, for `Measurement`."""
    held_out = bags.filter("split != 'train'").select(PAIR)
    held_out = held_out.union(held_out.select(PAIR[::-1])).distinct()
    rows = facts.join(held_out.withColumn("has_bag", F.lit(True)), PAIR, "left")
    rows = rows.withColumn("is_held_out", rows.has_bag.isNotNull() & ~rows.seen_in_training)
    rows = rows.filter((rows.is_held_out | rows.checked.isNotNull()) & (rows.score >= LEAST_SCORE))
    return (
        rows.orderBy(F.isnull("checked"), F.xxhash64(*FACT))
        .limit(_MAX_SAMPLE)
        .select(*_SIGNS, "is_held_out", F.col("is_known").alias("in_kb"))
        .withColumns(blank("conflict", *RATED))
        .toArrow()
    )


def blank(*names: str) -> dict[str, Column]:
    """Null columns of `facts`, for `Standards` to read or fill."""
    return {name: F.lit(None).cast(spark_schema("facts")[name].dataType) for name in names}


def mapped(facts: DataFrame, rule: Callable[[pa.Table], pa.Table]) -> DataFrame:
    def apply(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from rule(pa.Table.from_batches([batch])).to_batches()

    return facts.mapInArrow(apply, facts.schema)


def bands_of_new(facts: DataFrame, min_support: float) -> pa.Table:
    """Count new facts by relation and band of probability, for `Measurement.precisions`."""
    band = F.least(F.floor(F.col("probability") * BANDS), F.lit(BANDS - 1)).alias("band")
    new = facts.filter(~facts.in_kb & facts.verdict.isNull() & (facts.support >= min_support))
    figures = F.count("*").alias("facts"), F.avg("log_odds").alias("log_odds")
    return new.groupBy("relation", band).agg(*figures).toArrow()


def mark_conflicts(facts: DataFrame, known: DataFrame, traits: Traits) -> DataFrame:
    """Add `conflict`: kb where `known` gives the head another tail in a single-valued relation."""
    if not traits.single_valued:
        return facts.withColumns(blank("conflict"))
    claims = _claims(facts.filter("NOT in_kb").select(FACT), traits)
    taken = claims.join(_claims(known.select(FACT), traits), _SLOT, "semi").select("fact.*")
    return facts.join(taken.distinct().withColumn("conflict", F.lit("kb")), FACT, "left")


def with_rivals(facts: DataFrame, traits: Traits, min_support: float) -> DataFrame:
    """Add `rival`, the best competing tail's probability. A verdict makes that 1 or null."""
    if not traits.single_valued:
        return facts.withColumns(blank("rival"))
    unreviewed = F.when(facts.support >= min_support, facts.probability)
    strength = F.when(facts.verdict, 1.0).when(facts.verdict.isNull(), unreviewed)
    claims = _claims(facts.select(*FACT, strength.alias("strength")), traits)
    order = Window.partitionBy(_SLOT).orderBy(F.desc("strength"))
    best, second = F.first("strength").over(order), F.lead("strength").over(order)
    rival = F.when(F.row_number().over(order) == 1, second).otherwise(best)
    rivals = claims.withColumn("rival", rival).groupBy("fact").agg(F.max("rival").alias("rival"))
    return facts.join(rivals.select("fact.*", "rival"), FACT, "left")


def _claims(facts: DataFrame, traits: Traits) -> DataFrame:
    """Each `fact`, once for every direction in which its relation is single-valued."""
    rows = both_ways(facts.withColumn("fact", F.struct(*FACT)), traits)
    return rows.filter(F.col("relation").isin(traits.single_valued))
