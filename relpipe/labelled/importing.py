"""Bringing the tables in line with a dataset. If any of its files changed, all are read."""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags import labelling
from relpipe.bags.dataset import dataset_names, dataset_sentences, pair_splits, read_dataset
from relpipe.bags.examples import update_bags
from relpipe.config import DATASET_CORPUS, Config, Dataset
from relpipe.corpus.ingesting import rejects, require_no_sudden_loss
from relpipe.formats.files import find_files, stamps
from relpipe.kb.merging import store_entities, update_kb
from relpipe.labelled import tables as labelled
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.store import fingerprint
from relpipe.text.type_signatures import ArgumentTypes


def update_dataset(tables: SparkTables, dataset: Dataset, config: Config, full: bool) -> None:
    index = update_kb(tables, config.kb, config, full) if config.kb else None
    files = [f for key, paths in dataset.splits().items() for f in find_files(paths, key)]
    settings = config.model_dump(include={"dataset", "bags", "seed", "linker", "relations"})
    inputs = [stamps(files), *map(tables.changes.signature, ("purged", "reviews"))]
    recipe = fingerprint(settings, inputs, index)
    if full or tables.memory.get("dataset", {}).get("recipe") != recipe:
        counts = _import(tables, dataset, index, config, full)
        tables.memory["dataset"] = {"recipe": recipe, "counts": counts}
    tables.run.counts["dataset"] = tables.memory["dataset"]["counts"]
    tables.run.counts["bags"] = tables.memory["bags"]["counts"]


def _import(
    tables: SparkTables, dataset: Dataset, index: str | None, config: Config, full: bool
) -> dict[str, Any]:
    is_bags = dataset.kind == "bags"
    with tables.step("Importing the dataset"):
        rows, instances, counts = read_dataset(tables, dataset, config)
        if not full:
            require_no_sudden_loss(tables, "dataset", counts)
        sentences = tables.keep(
            (dataset_sentences if is_bags else labelled.as_sentences)(instances)
        )
        tables.replace("documents", sentences.filter("position = 0"), DATASET_CORPUS)
        tables.replace("sentences", sentences, DATASET_CORPUS)
        tables.replace("rejects", rejects(rows, "dataset").repartition(1), "dataset")
        if not index:
            known = instances if is_bags else labelled.as_facts(instances.filter("split = 'train'"))
            index = _store_as_kb(tables, known, config, full)

    notes = {"name_index": index, "corpus": DATASET_CORPUS}
    if is_bags:
        update_bags(tables, notes, config, pair_splits(instances))
    else:
        notes |= {"kind": "sentences", "na_label": labelled.na_label(instances)}
        store_labelled(tables, labelled.as_examples(sentences, config.seed), notes)
    return counts


def store_labelled(tables: SparkTables, examples: DataFrame, notes: dict[str, str]) -> None:
    with tables.step("Writing examples"):
        tables.replace("examples", examples.orderBy("split", "shuffle_key"), **notes)
        tables.replace("bags", labelled.as_bags(tables.read("examples")))
        tables.memory["bags"] = {"counts": labelling.count_bags(tables.read("bags"))}


def _store_as_kb(tables: SparkTables, instances: DataFrame, config: Config, full: bool) -> str:
    """The labels as triples, and each entity under the names that the sentences give it."""
    facts = instances.filter("relation IS NOT NULL")
    tables.replace("triples", facts.select(FACT).distinct())
    tables.replace_small("relations", [])
    tables.memory.pop("kb", None)
    edges = facts.filter("split = 'train'").select(PAIR).distinct()
    edges = edges.withColumn("is_wanted", F.lit(True))
    return store_entities(
        tables, dataset_names(instances), edges, ArgumentTypes.of([]), config, full
    )
