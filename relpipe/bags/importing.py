"""Updating the tables from a dataset. If any of its files changed, all are read."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags.dataset import dataset_names, read_dataset
from relpipe.bags.kind import Kind
from relpipe.config import DATASET_CORPUS, Config, Dataset
from relpipe.corpus.ingesting import require_no_sudden_loss, store_rejects
from relpipe.corpus.storing import replace_sentences
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.files import stamps
from relpipe.kb.merging import store_entities
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.text.type_signatures import ArgumentTypes


def update_dataset(tables: SparkTables, dataset: Dataset, kind: Kind) -> None:
    config = kind.config
    files = [f for split in dataset.splits() for f in dataset_files(dataset, split)]
    inputs = {
        "files": stamps(files),
        "settings": config.model_dump(include={"dataset", "bags", "seed", "linker", "relations"}),
        "kb": tables.state.steps["kb"].inputs if config.kb else None,
    }
    step = tables.compare("dataset", tables.signatures("purged", "reviews") | inputs)
    if step.changed:
        with tables.timed("Importing the dataset"):
            rows, instances, counts = read_dataset(tables, dataset, config)
            require_no_sudden_loss(tables, "dataset", counts)
            step.counts, sentences = counts, tables.keep(kind.sentences(instances))
            tables.replace("documents", sentences.filter("position = 0"), DATASET_CORPUS)
            replace_sentences(tables, DATASET_CORPUS, sentences)
            store_rejects(tables, "dataset", [rows], counts)
            if not config.kb:
                _store_as_kb(tables, kind.known_facts(instances), config)
        kind.store_examples(tables, instances, sentences)
    tables.run.counts["dataset"] = step.counts


def _store_as_kb(tables: SparkTables, instances: DataFrame, config: Config) -> None:
    """Store the labels as triples, and each entity under the names that the sentences give it."""
    facts = instances.filter("relation IS NOT NULL")
    tables.replace("triples", facts.select(FACT).distinct())
    tables.replace_small("relations", [])
    tables.state.forget("kb")
    edges = facts.filter("split = 'train'").select(PAIR).distinct()
    edges = edges.withColumn("is_wanted", F.lit(True))
    store_entities(tables, dataset_names(instances), edges, ArgumentTypes.of([]), config)
