"""Echoes are triples that the KB took from relpipe, so they say nothing of its precision."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.facts.traits import Traits
from relpipe.kb.canonical import both_ways
from relpipe.lake.query import all_rows
from relpipe.lake.schemas import FACT
from relpipe.lake.spark_tables import SparkTables


def with_echoes_marked(triples: DataFrame, tables: SparkTables) -> DataFrame:
    """An echo is a triple that reached the KB after relpipe had accepted it as new."""
    if not tables.count("facts"):
        return triples.withColumn("is_echo", F.lit(False))
    now = tables.read("facts").filter("accepted AND NOT in_kb").select(FACT)
    once = tables.read("fact_changes").filter("accepted_after AND NOT in_kb_after").select(FACT)
    offered = both_ways(now.union(once), Traits.of(all_rows(tables.lake, "relation_metrics")))
    offered = offered.distinct().withColumn("was_offered", F.lit(True))
    stored = tables.read("triples").fillna(False, ["is_echo"])
    marked = triples.join(stored, FACT, "left").join(offered, FACT, "left")
    return marked.withColumn("is_echo", F.coalesce("is_echo", "was_offered", F.lit(False)))


def independent_triples(tables: SparkTables) -> DataFrame:
    return tables.read("triples").filter("is_echo IS NOT TRUE").select(FACT)
