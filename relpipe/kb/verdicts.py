"""Keeping reviewers' verdicts in force when the KB changes under them."""

from pyspark.sql import Window
from pyspark.sql import functions as F

from relpipe.config import Config
from relpipe.facts.traits import Traits
from relpipe.kb.canonical import both_ways, traits_of
from relpipe.kb.echoes import independent_triples
from relpipe.kb.new_entities import with_current_ids
from relpipe.lake.query import all_rows
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables


def update_verdicts(tables: SparkTables, config: Config) -> None:
    inputs = tables.signatures("reviews", "triples", "entities")
    step = tables.compare("verdicts", inputs | {"relations": config.relations})
    if step.changed:
        step.counts = {}
        if tables.count("reviews"):
            with tables.timed("Checking the verdicts"):
                _follow_entities(tables)
                _keep_both_directions(tables, config)
                step.counts = _orphaned(tables)
    if step.counts:
        tables.run.counts["orphaned_verdicts"] = step.counts


def _follow_entities(tables: SparkTables) -> None:
    """A verdict on a new entity goes with it into the KB. Of two on one fact, the later stands."""
    reviews = tables.read("reviews")
    moved = with_current_ids(reviews, tables)
    if not moved.join(reviews, FACT, "anti").isEmpty():
        latest = F.row_number().over(Window.partitionBy(FACT).orderBy(F.desc("reviewed_at")))
        tables.replace("reviews", moved.withColumn("n", latest).filter("n = 1").coalesce(1))


def _keep_both_directions(tables: SparkTables, config: Config) -> None:
    """A verdict on a symmetric fact is stored once, but was given for both directions.

    So if the KB stops looking symmetric, the other direction gets a row of its own. It gets none
    if the user has declared that the relation runs one way.
    """
    before = Traits.of(all_rows(tables.lake, "relation_metrics")).symmetric
    now = traits_of(independent_triples(tables), config.relations).symmetric
    declared = {name for name, each in config.relations.items() if each.symmetric is not None}
    if flipped := sorted({*before} - {*now} - declared):
        reviews = tables.read("reviews")
        mirrors = both_ways(reviews, Traits(flipped, {}, [])).join(reviews, FACT, "anti")
        if not mirrors.isEmpty():
            tables.append("reviews", mirrors.coalesce(1))


def _orphaned(tables: SparkTables) -> dict[str, object]:
    """Count the verdicts that name an entity which neither the KB nor any sentence has."""
    ends = tables.read("reviews").select(*FACT, F.explode(F.array(*PAIR)).alias("entity_id"))
    known = (
        tables.read("entities"),
        tables.read("triples").select(F.explode(F.array(*PAIR)).alias("entity_id")),
        tables.read("sentences").select(F.inline("mentions")),
    )
    for rows in known:
        ends = ends.join(rows, "entity_id", "anti")
    n, example = ends.agg(F.count_distinct(*FACT), F.min("entity_id")).collect()[0]
    return {"verdicts": n, "example_id": example} if n else {}
