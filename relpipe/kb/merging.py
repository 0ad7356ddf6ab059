"""From a KB's files to its entities, its triples and the name index."""

from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import Config, Kb
from relpipe.corpus.ingesting import (
    account,
    read_input,
    reject,
    rejects,
    require_no_sudden_loss,
    usable,
)
from relpipe.formats.batches import EXPECTED, SCHEMAS
from relpipe.formats.files import stamps
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.records import Entity, Relation, Triple
from relpipe.kb.echoes import with_echoes_marked
from relpipe.kb.splits import draw, split_of_pair
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.store import fingerprint
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import INDEX_VERSION, NameIndex
from relpipe.text.names import idle_nouns
from relpipe.text.type_signatures import ArgumentTypes

_MAX_EDGES = 5_000_000  # The driver builds the index, so it takes a sample of a larger KB.


def update_kb(tables: SparkTables, kb: Kb, config: Config, full: bool = False) -> str:
    """Bring `entities` and `triples` in line with the files, and give the index's name."""
    relations = read_relations(kb)
    files = [*kb_files(kb, "triples"), *kb_files(kb, "entities")]
    recipe = fingerprint(kb, relations, stamps(files), _index_settings(config))
    before = tables.memory.get("kb", {})
    if full or before.get("recipe") != recipe:
        with tables.step("Reading the KB"):
            tables.memory["kb"] = {"recipe": recipe} | _read_kb(tables, kb, config, full)
    tables.run.counts["kb"] = tables.memory["kb"]["counts"]
    return tables.memory["kb"]["index"]


def _read_kb(tables: SparkTables, kb: Kb, config: Config, full: bool) -> dict[str, object]:
    spark, relations = tables.spark, read_relations(kb)
    triples = tables.keep(read_input(spark, kb_files(kb, "triples"), Triple, kb.format))
    triples = reject(
        triples, F.col("head_id") == F.col("tail_id"), "the head is the tail", EXPECTED
    )
    counts = {"triples": account(triples, "kb.triples", config.max_reject_share)}
    records, bad = SCHEMAS[Entity].empty_table(), rejects(triples, "kb")
    if kb.entities:
        rows = tables.keep(read_input(spark, kb_files(kb, "entities"), Entity, kb.format))
        counts["entity_records"] = account(rows, "kb.entities", config.max_reject_share)
        records, bad = usable(rows).toArrow(), bad.union(rejects(rows, "kb"))
    if not full:
        require_no_sudden_loss(tables, "kb", counts)

    wanted = usable(triples)
    if relations:
        wanted = rename_relations(wanted, {each.relation: each.name for each in relations})
    tables.replace("triples", with_echoes_marked(wanted.select(FACT).distinct(), tables))
    tables.replace_small("relations", _by_name(relations))
    tables.replace("rejects", bad.repartition(1), "kb")
    counts["triples"]["to_extract"] = sum(file.rows for file in tables.changes.files("triples"))

    # Held-out triples must not steer the links that they are evaluated on.
    is_train = split_of_pair(config.bags.valid_share, config.bags.test_share) == "train"
    is_sampled = draw("tail_id", "head_id", "relation") < _MAX_EDGES / counts["triples"]["used"]
    is_wanted = F.col("relation").isin([each.relation for each in relations]) | F.lit(not relations)
    edges = usable(triples).filter(is_train & is_sampled).withColumn("is_wanted", is_wanted)
    types = ArgumentTypes.of((each.head_types, each.tail_types) for each in relations)
    return {"counts": counts, "index": store_entities(tables, records, edges, types, config, full)}


def store_entities(
    tables: SparkTables,
    records: pa.Table,
    edges: DataFrame,
    types: ArgumentTypes,
    config: Config,
    full: bool,
) -> str:
    """Gives their index's name. New `edges` alone build no new one, as that means relinking.

    An edge `is_wanted` if its relation is one to extract.
    """
    entities, store = merge_entities(records), tables.lake.store
    checksum = tables.replace("entities", tables.spark.createDataFrame(entities))
    ends = edges.filter("is_wanted").select(F.explode(F.array(*PAIR)).alias("id")).distinct()
    arguments = ends.toArrow()["id"].combine_chunks()
    idle = idle_nouns(entities, arguments, config.linker).nonzero()[0].tolist()
    known = f"indexes/for-{fingerprint(checksum, types.signatures, idle, _index_settings(config))}"
    name = None if full else store.read_json(known)
    if not (name and store.exists(f"indexes/{name}")):
        with TemporaryDirectory(prefix="relpipe-") as folder:
            pairs = edges.select(PAIR).toArrow()
            index = NameIndex.build(entities, pairs, types, config.linker, arguments)
            file = index.save(Path(folder))
            store.write(f"indexes/{file.name}", file)
        store.write_json(known, name := file.name)
    return name


def rename_relations(triples: DataFrame, names: dict[str, str]) -> DataFrame:
    """Keep the relations in `names`, under their new names."""
    table = pa.table({"relation": list(names), "name": list(names.values())})
    named = triples.join(F.broadcast(triples.sparkSession.createDataFrame(table)), "relation")
    return named.select("head_id", F.col("name").alias("relation"), "tail_id")


def _by_name(relations: list[Relation]) -> list[dict[str, Any]]:
    """The rows of `relations`. Where several of the KB's share a name, their types add up."""
    rows = []
    for name, group in groupby(sorted(relations, key=attrgetter("name")), attrgetter("name")):
        *_, heads, tails, phrases = zip(*group, strict=True)
        types = (sorted(set().union(*lists)) if all(lists) else [] for lists in (heads, tails))
        row = {"relation": name, "phrase": next(filter(None, phrases), None)}
        rows.append(row | dict(zip(("head_types", "tail_types"), types, strict=True)))
    return rows


def _index_settings(config: Config) -> list[object]:
    return [INDEX_VERSION, config.linker, config.bags.valid_share, config.bags.test_share]
