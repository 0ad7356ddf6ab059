"""Adding to `entities` what the corpora show: the entities that the KB lacks, and counts."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.text.namesakes import NEW

_FROM_KB = ("entity_id", "name", "aliases", "description", "types", "page")


def update_new_entities(tables: SparkTables) -> None:
    step = tables.compare("new_entities", tables.signatures("sightings"))
    if step.changed and (tables.count("sightings") or step.counts):
        with tables.timed("Listing new entities"):
            known = kb_entities(tables).select(*_FROM_KB)
            tables.replace("entities", _with_sighted(known, tables.read("sightings")))
            step.counts = {"new": tables.count("entities") - known.count()}
    if step.counts:
        tables.run.counts["entities"] = step.counts


def has_new_end() -> Column:
    """Whether the pair has an id that relpipe made."""
    return F.col("head_id").startswith(NEW) | F.col("tail_id").startswith(NEW)


def kb_entities(tables: SparkTables) -> DataFrame:
    return tables.read("entities").filter("is_new IS NOT TRUE")


def with_current_ids(facts: DataFrame, tables: SparkTables) -> DataFrame:
    """Replace the ids that entities had before the KB gained them."""
    moves = tables.read("entities").select(F.explode("former_ids"), "entity_id")
    for end in PAIR:
        # Format 2 wrote new entities as ner:TYPE:name.
        renamed = F.translate(F.regexp_replace(end, "^ner:[^:]+:(the_)?", NEW), ".", "")
        facts = facts.withColumn(
            end, F.when(F.col(end).startswith("ner:"), renamed).otherwise(F.col(end))
        )
        facts = facts.join(F.broadcast(moves.toDF(end, "current")), end, "left")
        facts = facts.withColumn(end, F.coalesce("current", end)).drop("current")
    return facts


def _with_sighted(known: DataFrame, sightings: DataFrame) -> DataFrame:
    # The last of equally common values would depend on the order of the rows.
    name, kind = (F.mode(column, deterministic=True) for column in ("name", "kind"))
    sighted = sightings.groupBy("entity_id").agg(
        name.alias("usual_name"),
        kind.alias("kind"),
        F.array_distinct(F.flatten(F.collect_set("spellings"))).alias("spellings"),
        F.sum("n_mentions").alias("n_mentions"),
        F.count("*").alias("n_docs"),
        F.max("is_new").alias("was_new"),
    )
    rows = known.withColumn("in_kb", F.lit(True)).join(sighted, "entity_id", "full")
    is_new = rows.in_kb.isNull()
    aliases = F.array_sort(F.array_remove("spellings", rows.usual_name))
    columns = {
        "is_new": is_new,
        "name": F.coalesce("name", "usual_name"),
        "aliases": F.when(is_new, aliases).otherwise(rows.aliases),
        "types": F.when(is_new, F.array("kind")).otherwise(rows.types),
    }
    rows = rows.filter(~is_new | rows.was_new).withColumns(columns)
    return rows.join(_former_ids(sightings), "entity_id", "left")


def _former_ids(sightings: DataFrame) -> DataFrame:
    """A new entity has become whichever entity most of its sightings now are."""
    former = F.coalesce("former_id", "entity_id").alias("former")
    counts = sightings.groupBy(former, "entity_id").count()
    became = counts.groupBy("former").agg(
        F.max(F.struct("count", "entity_id"))["entity_id"].alias("entity_id")
    )
    moved = became.filter("former != entity_id").groupBy("entity_id")
    return moved.agg(F.array_sort(F.collect_set("former")).alias("former_ids"))
