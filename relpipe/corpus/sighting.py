"""Updating `sightings`, and giving the new entities in freshly linked documents their ids."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.lake.spark_tables import SparkTables, conformed, spark_schema
from relpipe.text.namesakes import told_apart

_PLACE = ["doc_id", "found_id"]
_ROWS_AT_ONCE = 100_000


def update_sightings(tables: SparkTables, corpus: str, documents: DataFrame) -> DataFrame:
    """Return the `documents` that have `is_new`, with the final ids in their `sentences`."""
    stored, linked = tables.read("sightings", corpus), documents.filter("is_new")
    kept = conformed(stored.join(documents.filter("NOT is_new"), "doc_id", "semi"), "sightings")
    added = linked.select("corpus", "doc_id", F.inline("sightings"))
    if tables.count("sightings", corpus):
        added = _with_earlier_ids(added, stored)
    added = conformed(added, "sightings")
    added = added.withColumn(
        "entity_id", F.when(added.is_new, added.entity_id).otherwise(added.found_id)
    )

    undecided = added.filter("entity_id IS NULL")
    elsewhere = tables.read("sightings").filter(F.col("corpus") != corpus)
    settled = added.filter("entity_id IS NOT NULL")
    namesakes = (
        elsewhere.union(kept).union(settled).filter("is_new").join(undecided, "found_id", "semi")
    )
    n_groups = 1 + (tables.count("sightings") + undecided.count()) // _ROWS_AT_ONCE
    decided = (
        undecided.unionByName(namesakes)
        .groupBy(F.pmod(F.xxhash64("found_id"), F.lit(n_groups)))
        .applyInArrow(told_apart, spark_schema("sightings"))
    )
    decided = tables.keep(decided)
    added = decided.union(settled)
    if not tables.count("sightings", corpus) or kept.count() < tables.count("sightings", corpus):
        tables.replace("sightings", added.union(kept), corpus)
    elif not added.isEmpty():
        tables.append("sightings", added, corpus)

    ids = F.map_from_entries(F.collect_list(F.struct("found_id", "entity_id"))).alias("ids")
    changed = added.filter("entity_id != found_id").groupBy("doc_id").agg(ids)
    return linked.join(changed, "doc_id", "left").withColumn("sentences", _renamed())


def _with_earlier_ids(added: DataFrame, stored: DataFrame) -> DataFrame:
    """A document that is linked again keeps its entities' ids, or notes that the KB gained one."""
    same = stored.select(*_PLACE, "entity_id", stored.former_id.alias("noted"))
    spelt = F.explode("spellings").alias("spelling")
    was = stored.filter("is_new").join(added, _PLACE, "anti").select("doc_id", "entity_id", spelt)
    now = added.filter("NOT is_new").select(*_PLACE, spelt)
    gained = (
        now.join(was, ["doc_id", "spelling"])
        .groupBy(_PLACE)
        .agg(F.min("entity_id").alias("gained"))
    )
    rows = added.join(same, _PLACE, "left").join(gained, _PLACE, "left")
    return rows.withColumn("former_id", F.coalesce("gained", "noted"))


def _renamed() -> Column:
    def mention(own: Column) -> Column:
        return own.withField(
            "entity_id", F.coalesce(F.try_element_at("ids", own["entity_id"]), own["entity_id"])
        )

    def sentence(own: Column) -> Column:
        return own.withField("mentions", F.transform(own["mentions"], mention))

    return F.when(F.isnull("ids"), F.col("sentences")).otherwise(F.transform("sentences", sentence))
