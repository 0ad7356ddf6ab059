"""From a KB's files to its entities, its triples and the name index."""

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from relpipe.bags.inputs import account, read_input, reject, rejects, usable
from relpipe.bags.sources import Account, KnowledgeBase
from relpipe.bags.splits import draw, split_of_pair
from relpipe.config import Config, Kb
from relpipe.formats.batches import EXPECTED, SCHEMAS
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.records import Entity, Triple
from relpipe.text.argument_types import ArgumentTypes
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import NameIndex

_MAX_EDGES = 5_000_000  # The driver builds the index, so it takes a sample of a larger KB.


def read_kb(spark: SparkSession, kb: Kb, config: Config) -> tuple[KnowledgeBase, Account]:
    relations = read_relations(kb)
    triples = read_input(spark, kb_files(kb, "triples"), Triple, kb.format).cache()
    triples = reject(
        triples, F.col("head_id") == F.col("tail_id"), "the head is the tail", EXPECTED
    )
    counts, bad = (
        {"triples": account(triples, "kb.triples", config.max_reject_share)},
        rejects(triples, "kb"),
    )
    records = SCHEMAS[Entity].empty_table()
    if kb.entities:
        rows = read_input(spark, kb_files(kb, "entities"), Entity, kb.format).cache()
        counts["entity_records"] = account(rows, "kb.entities", config.max_reject_share)
        records, bad = usable(rows).toArrow(), bad.union(rejects(rows, "kb"))

    wanted = usable(triples)
    if relations:
        wanted = rename_relations(wanted, {each.relation: each.name for each in relations})
    wanted = wanted.select("head_id", "relation", "tail_id").distinct().cache()
    counts["triples"]["to_extract"] = wanted.count()

    # Held-out triples must not steer the links that they are evaluated on.
    is_train = split_of_pair(config.bags.valid_share, config.bags.test_share) == "train"
    is_sampled = draw("tail_id", "head_id", "relation") < _MAX_EDGES / counts["triples"]["used"]
    edges = usable(triples).filter(is_train & is_sampled).select("head_id", "tail_id")
    types = ArgumentTypes.of((each.head_types, each.tail_types) for each in relations)
    return indexed(records, wanted, edges, types, config), Account("kb", bad, counts)


def indexed(
    entity_records: pa.Table,
    triples: DataFrame,
    edges: DataFrame,
    types: ArgumentTypes,
    config: Config,
) -> KnowledgeBase:
    entities = merge_entities(entity_records)
    index = NameIndex.build(entities, edges.toArrow(), types, config.linker)
    return KnowledgeBase(triples.sparkSession.createDataFrame(entities), triples, index)


def rename_relations(triples: DataFrame, names: dict[str, str]) -> DataFrame:
    """Keep the relations in `names`, under their new names."""
    table = pa.table({"relation": list(names), "name": list(names.values())})
    named = triples.join(F.broadcast(triples.sparkSession.createDataFrame(table)), "relation")
    return named.select("head_id", F.col("name").alias("relation"), "tail_id")
