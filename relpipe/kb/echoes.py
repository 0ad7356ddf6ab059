"""Echoes are triples that the KB took from relpipe, so they say nothing of its precision."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.facts.traits import Traits
from relpipe.kb.canonical import both_ways
from relpipe.lake.query import all_rows
from relpipe.lake.schemas import FACT
from relpipe.lake.spark_tables import SparkTables
from relpipe.text.namesakes import NEW


def with_echoes_marked(triples: DataFrame, entities: pa.Table, tables: SparkTables) -> DataFrame:
    """An echo is a triple that reached the KB after relpipe had accepted it as new."""
    if not tables.count("facts"):
        return triples.withColumn("is_echo", F.lit(False))
    named = [*FACT, "head_name", "tail_name"]
    now = tables.read("facts").filter("accepted AND NOT in_kb").select(named)
    once = tables.read("fact_changes").filter("accepted_after AND NOT in_kb_after").select(named)
    offered = now.union(once)
    if tables.count("sightings"):
        names = tables.spark.createDataFrame(entities.select(["entity_id", "name"]))
        offered = _also_by_name(offered, names)
    traits = Traits.of(all_rows(tables.lake, "relation_metrics"))
    offered = both_ways(offered.select(FACT), traits)
    offered = offered.distinct().withColumn("was_offered", F.lit(True))
    stored = tables.read("triples").fillna(False, ["is_echo"])
    marked = triples.join(stored, FACT, "left").join(offered, FACT, "left")
    return marked.withColumn("is_echo", F.coalesce("is_echo", "was_offered", F.lit(False)))


def _also_by_name(facts: DataFrame, names: DataFrame) -> DataFrame:
    """A new entity may enter the KB together with its facts, under an id of the KB's choosing."""
    for role in ("head", "tail"):
        end, name = f"{role}_id", f"{role}_name"
        new = facts.filter(F.col(end).startswith(NEW)).drop(end)
        facts = facts.unionByName(new.join(names.toDF(end, name), name))
    return facts


def independent_triples(tables: SparkTables) -> DataFrame:
    return tables.read("triples").filter("is_echo IS NOT TRUE").select(FACT)
