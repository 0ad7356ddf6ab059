"""The steps that depend on what a model learns from. These are the ones for bags.

`labelled.kind` overrides them for labelled sentences.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pyspark.sql import DataFrame

from relpipe.bags.dataset import dataset_sentences, pair_splits
from relpipe.bags.examples import update_bags
from relpipe.config import DATASET_CORPUS, Config, Corpus
from relpipe.evaluation.figures import Evaluation
from relpipe.evaluation.held_out import HeldOut
from relpipe.evaluation.outcome import Outcome, load_model
from relpipe.lake import registry
from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.training.examples import Examples


class Kind:
    name = "bags"

    def __init__(self, config: Config) -> None:
        self.config = config

    def sentences(self, instances: DataFrame) -> DataFrame:
        """Turn a dataset's records into rows for `documents` and `sentences`."""
        return dataset_sentences(instances)

    def known_facts(self, instances: DataFrame) -> DataFrame:
        """The records that stand in for a KB, where the config names none."""
        return instances

    def store_examples(
        self, tables: SparkTables, instances: DataFrame, sentences: DataFrame
    ) -> None:
        """Write `bags` and `examples` for a dataset that has just been read."""
        tables.state.forget("bags")
        update_bags(tables, DATASET_CORPUS, self.config, pair_splits(instances))

    def refresh_examples(self, tables: SparkTables, corpus: str) -> None:
        """Update `bags` and `examples` from the other tables, without reading any input."""
        splits = tables.read("bags").select(*PAIR, "split") if corpus == DATASET_CORPUS else None
        update_bags(tables, corpus, self.config, splits)

    def update_predictions(
        self, tables: SparkTables, model_id: str, marked: Mapping[str, Corpus]
    ) -> None:
        """Label marked sentences. A model of bags labels none."""

    def outcomes(self, examples: Examples, split: str, models: Sequence[Path]) -> Sequence[Outcome]:
        """Run the models in these folders on the same held-out data."""
        held_out = HeldOut(examples, split, [each / registry.TRAINED_PAIRS_FILE for each in models])
        return [Evaluation(load_model(each, self.name, self.config), held_out) for each in models]
