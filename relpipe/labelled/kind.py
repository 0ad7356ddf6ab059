"""The steps of `bags.kind.Kind` for labelled sentences, and the choice between the two."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pyspark.sql import DataFrame

from relpipe.bags.kind import Kind
from relpipe.bags.labelling import count_bags
from relpipe.config import DATASET_CORPUS, Config, Corpus
from relpipe.evaluation.outcome import Outcome, load_model
from relpipe.labelled import predictions
from relpipe.labelled import tables as rows
from relpipe.labelled.answers import Answers
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.state import ExampleSource, Step
from relpipe.training.examples import Examples


class Labelled(Kind):
    name = "sentences"

    def sentences(self, instances: DataFrame) -> DataFrame:
        return rows.as_sentences(instances)

    def known_facts(self, instances: DataFrame) -> DataFrame:
        return rows.as_facts(instances.filter("split = 'train'"))

    def store_examples(
        self, tables: SparkTables, instances: DataFrame, sentences: DataFrame
    ) -> None:
        tables.state.examples = ExampleSource(
            corpus=DATASET_CORPUS, kind=self.name, na_label=rows.na_label(instances)
        )
        _store(tables, rows.as_examples(sentences, self.config.seed))

    def refresh_examples(self, tables: SparkTables, corpus: str) -> None:
        _store(tables, rows.still_stored(tables.read("examples"), tables.read("sentences", corpus)))

    def update_predictions(
        self, tables: SparkTables, model_id: str, marked: Mapping[str, Corpus]
    ) -> None:
        predictions.update_predictions(tables, model_id, marked, self.config)

    def outcomes(self, examples: Examples, split: str, models: Sequence[Path]) -> Sequence[Outcome]:
        return [
            Answers.of(load_model(folder, self.name, self.config), examples, split)
            for folder in models
        ]


_KINDS = {kind.name: kind for kind in (Kind, Labelled)}


def kind_of(config: Config) -> Kind:
    return _KINDS[config.kind](config)


def stored_kind(tables: SparkTables, config: Config) -> Kind:
    """The kind of the lake's examples, for commands that read no input."""
    return _KINDS[(tables.state.examples or config).kind](config)


def _store(tables: SparkTables, examples: DataFrame) -> None:
    with tables.timed("Writing examples"):
        tables.replace("examples", examples.orderBy("split", "shuffle_key"))
        tables.replace("bags", rows.as_bags(tables.read("examples")))
        tables.state.steps["bags"] = Step(counts=count_bags(tables.read("bags")))
