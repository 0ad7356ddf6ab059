"""A saved model on Spark executors: copied once per machine, loaded once per process."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import torch
from pyspark.sql import SparkSession

from relpipe.engines.shipping import Shipped
from relpipe.engines.task_device import limit_threads, on_task_device
from relpipe.lake import registry
from relpipe.lake.spark_tables import SparkTables
from relpipe.models.model import Card, Model


class ExecutorModel:
    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.card = Card.load(folder)
        self._weights = Shipped(spark, folder / self.card.weights_file)

    @classmethod
    def of(cls, tables: SparkTables, model_id: str) -> ExecutorModel:
        tables.note_device()
        return cls(tables.spark, registry.model_folder(tables.lake, model_id))

    def run[Result](self, work: Callable[[Model], Result]) -> Result:
        """Call `work` with the model on the task's device, which may be in another process."""
        card, file = self.card.model_dump_json(), self._weights.local_path()
        return on_task_device(lambda device: work(_load(card, file, device)))

    def on_cpu(self) -> Model:
        """For tokenising, and for merging a few numbers, which is not worth a GPU transfer."""
        limit_threads()
        return _load(self.card.model_dump_json(), self._weights.local_path(), torch.device("cpu"))


@lru_cache(maxsize=2)
def _load(card: str, weights_file: str, device: torch.device) -> Model:
    return Model.from_weights(Card.model_validate_json(card), Path(weights_file)).to(device)
