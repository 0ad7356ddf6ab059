"""From a KB's files to its entities, its triples and the name index."""

from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from relpipe.bags.inputs import (
    EXPECTED,
    account,
    read_input,
    reject,
    reject_repeats,
    rejects,
    usable,
)
from relpipe.bags.sources import Account, KnowledgeBase
from relpipe.bags.splits import split_of_pair
from relpipe.config import Config, Kb
from relpipe.errors import UserError
from relpipe.formats.delimited_kb import read_relations
from relpipe.formats.files import find_files
from relpipe.formats.records import Entity, Reject, Triple
from relpipe.text.name_index import NameIndex


def read_kb(spark: SparkSession, kb: Kb, config: Config) -> tuple[KnowledgeBase, Account]:
    entities = read_input(spark, find_files(kb.entities, "kb.entities"), Entity).cache()
    entities = reject_repeats(entities, "entity_id")
    triples = read_input(spark, find_files(kb.triples, "kb.triples"), Triple).cache()
    is_loop = F.col("head_id") == F.col("tail_id")
    triples = reject(triples, is_loop, "the head is the tail", EXPECTED)
    counts = {
        "entities": account(entities, "kb.entities", config.max_reject_share),
        "triples": account(triples, "kb.triples", config.max_reject_share),
    }
    wanted = usable(triples)
    if kb.relations:
        wanted = rename_relations(wanted, relation_names(kb.relations))
    wanted = wanted.select("head_id", "relation", "tail_id").distinct().cache()
    counts["triples"]["to_extract"] = wanted.count()

    # Held-out triples must not steer the links that they are evaluated on.
    split = split_of_pair(config.bags.valid_share, config.bags.test_share)
    ranked = with_prominence(usable(entities), usable(triples).filter(split == "train"))
    bad = rejects(entities, "kb").union(rejects(triples, "kb"))
    return KnowledgeBase(ranked, wanted), Account("kb", bad, counts)


def relation_names(path: str) -> dict[str, str]:
    """The relations to extract. A slip here would silently change every label, so it is fatal."""
    names: dict[str, str] = {}
    for file in find_files([path], "kb.relations"):
        for row in read_relations(file):
            if isinstance(row, Reject):
                raise UserError(f"{file.uri} line {row.line}: {row.reason}")
            if names.setdefault(row.relation, row.name) != row.name:
                raise UserError(f"{file.uri} line {row.line}: {row.relation} is named twice")
    if not names:
        raise UserError(f"kb.relations: {path} lists no relation")
    return names


def rename_relations(triples: DataFrame, names: dict[str, str]) -> DataFrame:
    """Keep the relations in `names`, under their new names."""
    table = pa.table({"relation": list(names), "name": list(names.values())})
    named = triples.join(F.broadcast(triples.sparkSession.createDataFrame(table)), "relation")
    return named.select("head_id", F.col("name").alias("relation"), "tail_id")


def with_prominence(entities: DataFrame, triples: DataFrame) -> DataFrame:
    """Add how many of `triples` each entity is in."""
    ends = triples.select(F.explode(F.array("head_id", "tail_id")).alias("entity_id"))
    counts = ends.groupBy("entity_id").agg(F.count("*").alias("prominence"))
    return entities.join(counts, "entity_id", "left").fillna(0, "prominence")


def build_name_index(entities: DataFrame, folder: Path) -> Path:
    columns = entities.select("entity_id", "name", "aliases", "prominence")
    return NameIndex.build(columns.toArrow()).save(folder)
