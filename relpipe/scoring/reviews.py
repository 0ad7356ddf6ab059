"""Adding verdicts to `reviews`."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.kb.canonical import both_ways, canonical, traits_of
from relpipe.kb.echoes import independent_triples
from relpipe.lake.schemas import FACT
from relpipe.lake.spark_tables import SparkTables

_COLUMNS = (
    "head_id string, relation string, tail_id string, verdict boolean, note string, "
    "audit boolean, source string, line long"
)


def add_reviews(tables: SparkTables, verdicts: Sequence[dict[str, Any]], config: Config) -> None:
    """A fact's new verdict replaces its old one. The same verdict again changes nothing."""
    traits = traits_of(independent_triples(tables), config.relations)
    given = canonical(tables.spark.createDataFrame(verdicts, _COLUMNS), traits)
    old = canonical(tables.read("reviews"), traits)
    # A fact may have been withdrawn while it was under review.
    past = tables.read("fact_changes").select(
        *FACT, "changed_at", F.coalesce("score_after", "score_before")
    )
    scores = (
        tables.read("facts").select(*FACT, F.current_timestamp().alias("at"), "score").union(past)
    )
    scores = canonical(scores, traits).groupBy(FACT).agg(F.max_by("score", "at").alias("score"))
    # Keep the odds from the first review, because later models have trained on the verdict.
    listed = tables.read("facts").filter("NOT in_kb").select(*FACT, "log_odds")
    expected = (
        listed.join(old, FACT, "anti").union(old.select(*FACT, "log_odds")).dropDuplicates(FACT)
    )
    given = tables.keep(given.join(scores, FACT, "left").join(expected, FACT, "left"))

    known = both_ways(tables.read("triples"), traits)
    unknown = given.filter("score IS NULL").join(known, FACT, "anti").join(old, FACT, "anti")
    if row := unknown.orderBy("source", "line").head():
        raise UserError(
            f"{row.source} line {row.line}: the lake has never had the fact {row.head_id}, "
            f"{row.relation}, {row.tail_id}; was an id changed?"
        )
    sides = given.groupBy(FACT).agg(
        F.count_distinct("verdict").alias("n"), F.max(F.struct("source", "line")).alias("at")
    )
    if row := sides.filter("n > 1").head():
        raise UserError(
            f"{row.at.source} line {row.at.line}: its mirror image has the opposite verdict"
        )

    said = F.struct("verdict", "note").alias("said")
    new = (
        given.dropDuplicates(FACT)
        .withColumn("said", said)
        .join(old.select(*FACT, said), [*FACT, "said"], "anti")
    )
    new = tables.keep(new.withColumn("reviewed_at", F.lit(tables.run.started_at)))
    tables.run.counts["verdicts"] = {"read": len(verdicts), "new": new.count()}
    # Other verdicts keep the direction that they were given in, as symmetry may yet change.
    kept = tables.read("reviews").join(both_ways(new.select(FACT), traits), FACT, "anti")
    tables.replace("reviews", kept.unionByName(new, True).coalesce(1))


def count_moved(before: DataFrame, after: DataFrame) -> dict[str, int]:
    """The facts that became accepted, or stopped being so, by a verdict or through calibration."""
    both = after.join(before.select(*FACT, before.accepted.alias("was")), FACT)
    is_reviewed, moved = F.col("verdict").isNotNull(), both.filter("accepted != was")
    counts = moved.agg(
        F.count_if(is_reviewed).alias("by_verdict"),
        F.count_if(~is_reviewed & F.col("accepted")).alias("others_in"),
        F.count_if(~is_reviewed & ~F.col("accepted")).alias("others_out"),
    )
    return counts.collect()[0].asDict()
