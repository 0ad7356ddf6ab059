"""From a KB's files to its entities, its triples and the name index."""

from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import DATASET_CORPUS, Config, Kb
from relpipe.corpus.ingesting import (
    account,
    read_input,
    reject,
    require_no_sudden_loss,
    store_rejects,
    usable,
)
from relpipe.corpus.storing import unlink_entities
from relpipe.formats.batches import EXPECTED
from relpipe.formats.files import File, stamps
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.named_triples import entities_named_by
from relpipe.formats.records import Entity, Relation, Triple
from relpipe.kb.echoes import with_echoes_marked
from relpipe.kb.new_entities import kb_entities
from relpipe.kb.splits import draw, split_of_pair
from relpipe.kb.supplied_names import files_with_mentions, supplied_names
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import INDEX_VERSION, NameIndex
from relpipe.text.names import idle_nouns
from relpipe.text.type_signatures import ArgumentTypes

_MAX_EDGES = 5_000_000  # The driver builds the index, so it takes a sample of a larger KB.


def update_kb(tables: SparkTables, kb: Kb, config: Config) -> None:
    """Update `entities`, `triples` and the name index from the KB's files."""
    naming = [] if kb.entities else files_with_mentions(config.corpus)
    files = stamps([*kb_files(kb, "triples"), *kb_files(kb, "entities"), *naming])
    settings = [kb, read_relations(kb), _index_settings(config)]
    step = tables.compare("kb", {"files": files, "settings": settings})
    if step.changed:
        with tables.timed("Reading the KB"):
            step.counts = _read_kb(tables, kb, naming, config)
    tables.run.counts["kb"] = step.counts


def _read_kb(tables: SparkTables, kb: Kb, naming: list[File], config: Config) -> dict[str, Any]:
    """`naming` are the corpus's files, if its mentions name the entities."""
    spark, relations = tables.spark, read_relations(kb)
    triples = tables.keep(read_input(spark, kb_files(kb, "triples"), Triple, kb.format))
    triples = reject(
        triples, F.col("head_id") == F.col("tail_id"), "the head is the tail", EXPECTED
    )
    counts = {"triples": account(triples, "kb.triples", config.max_reject_share)}
    inputs = [triples]
    if kb.entities:
        rows = tables.keep(read_input(spark, kb_files(kb, "entities"), Entity, kb.format))
        counts["entity_records"] = account(rows, "kb.entities", config.max_reject_share)
        records, inputs = usable(rows).toArrow(), [triples, rows]
    else:
        records = entities_named_by(_ids_in(usable(triples)).to_pylist())
        if naming and config.corpus:
            supplied = supplied_names(tables, naming, config.corpus)
            records = pa.concat_tables([supplied.cast(records.schema), records])
    require_no_sudden_loss(tables, "kb", counts)

    wanted = usable(triples)
    if relations:
        wanted = rename_relations(wanted, {each.relation: each.name for each in relations})
    tables.replace("triples", with_echoes_marked(wanted.select(FACT).distinct(), records, tables))
    tables.replace_small("relations", _by_name(relations))
    store_rejects(tables, "kb", inputs, counts)
    counts["triples"]["to_extract"] = tables.count("triples")

    # Held-out triples must not influence linking, or they would leak into evaluation.
    is_train = split_of_pair(config.bags.valid_share, config.bags.test_share) == "train"
    is_sampled = draw("tail_id", "head_id", "relation") < _MAX_EDGES / counts["triples"]["used"]
    is_wanted = F.col("relation").isin([each.relation for each in relations]) | F.lit(not relations)
    edges = usable(triples).filter(is_train & is_sampled).withColumn("is_wanted", is_wanted)
    types = ArgumentTypes.of((each.head_types, each.tail_types) for each in relations)
    store_entities(tables, records, edges, types, config)
    return counts


def store_entities(
    tables: SparkTables,
    records: pa.Table,
    edges: DataFrame,
    types: ArgumentTypes,
    config: Config,
) -> None:
    """Store the entities and index their names. An edge `is_wanted` if its relation is extracted.

    New `edges` alone do not rebuild the index, because every corpus would then be linked again.
    """
    entities, before = merge_entities(records), kb_entities(tables)
    tables.replace(
        "entities", tables.spark.createDataFrame(entities).withColumn("is_new", F.lit(False))
    )
    tables.state.forget("new_entities")
    arguments = _ids_in(edges.filter("is_wanted"))
    idle = idle_nouns(entities, arguments, config.linker).nonzero()[0].tolist()
    settings = [types.signatures, idle, _index_settings(config)]
    step = tables.compare("index", tables.signatures("entities") | {"settings": settings})
    if step.changed:
        with TemporaryDirectory(prefix="relpipe-") as folder:
            pairs = edges.select(PAIR).toArrow()
            index = NameIndex.build(entities, pairs, types, config.linker, arguments)
            file = index.save(Path(folder))
            tables.lake.store.write(f"indexes/{file.name}", file)
        tables.state.name_index = file.name
        _unlink_gone(tables, before, config.corpus.name if config.corpus else DATASET_CORPUS)


def _unlink_gone(tables: SparkTables, before: DataFrame, training_corpus: str) -> None:
    """A corpus that the config no longer lists is never linked again, so it loses those ids now."""
    corpora = tables.lake.partitions("sentences")
    gone = before.join(tables.read("entities"), "entity_id", "anti").select("entity_id")
    if {*corpora} <= {training_corpus} or gone.isEmpty():
        return
    for corpus in corpora:
        if corpus != training_corpus and (n := unlink_entities(tables, corpus, gone)):
            tables.state.forget(f"corpus.{corpus}")
            tables.run.counts.setdefault("unlinked", {})[corpus] = n


def rename_relations(triples: DataFrame, names: dict[str, str]) -> DataFrame:
    """Keep the relations in `names`, under their new names."""
    table = pa.table({"relation": list(names), "name": list(names.values())})
    named = triples.join(F.broadcast(triples.sparkSession.createDataFrame(table)), "relation")
    return named.select("head_id", F.col("name").alias("relation"), "tail_id")


def _by_name(relations: list[Relation]) -> list[dict[str, Any]]:
    """The rows of `relations`. KB relations that share a name are merged, with all their types."""
    rows = []
    for name, group in groupby(sorted(relations, key=attrgetter("name")), attrgetter("name")):
        *_, heads, tails, phrases = zip(*group, strict=True)
        types = (sorted(set().union(*lists)) if all(lists) else [] for lists in (heads, tails))
        row = {"relation": name, "phrase": next(filter(None, phrases), None)}
        rows.append(row | dict(zip(("head_types", "tail_types"), types, strict=True)))
    return rows


def _ids_in(triples: DataFrame) -> pa.Array:
    ends = triples.select(F.explode(F.array(*PAIR)).alias("id")).distinct()
    return ends.toArrow()["id"].combine_chunks()


def _index_settings(config: Config) -> list[object]:
    return [INDEX_VERSION, config.linker, config.bags.valid_share, config.bags.test_share]
