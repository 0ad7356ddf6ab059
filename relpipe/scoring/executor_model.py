"""A saved model on Spark executors: copied once per machine, loaded once per Python worker."""

import os
from functools import lru_cache
from pathlib import Path

import torch
from pyspark import TaskContext
from pyspark.sql import SparkSession

from relpipe.engines.resources import gpu_at
from relpipe.engines.shipping import Shipped
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.aggregators import Aggregator
from relpipe.models.devices import best_device
from relpipe.models.model import Card, Model
from relpipe.models.network import Net


class ExecutorModel:
    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.card = Card.load(folder)
        self._weights = Shipped(spark, folder / self.card.weights_file)

    @classmethod
    def of(cls, spark: SparkSession, lake: Lake, model_id: str) -> ExecutorModel:
        return cls(spark, registry.model_folder(lake, model_id))

    def on_task_device(self) -> Model:
        return self._on(claim_task_device())

    def aggregator(self, net: Net) -> Aggregator:
        """Return the aggregator on the CPU: merging a few numbers is not worth a GPU transfer."""
        claim_task_device()
        return self._on("cpu").network.aggregator(net)

    def _on(self, device: str) -> Model:
        return _load(self.card.model_dump_json(), self._weights.local_path(), device)


def claim_task_device() -> str:
    """Limit torch's threads to the task's cores, and return the device to use."""
    task = TaskContext.get()
    torch.set_num_threads(task.cpus() if task else 1)
    return str(best_device(task_device()))


def task_device() -> str:
    """Return the GPU that Spark assigned, or else any visible GPU, or else the CPU."""
    task = TaskContext.get()
    if assigned := task.resources().get("gpu") if task else None:
        return gpu_at(assigned.addresses[0])
    return f"cuda:{os.getpid() % torch.cuda.device_count()}" if torch.cuda.is_available() else "cpu"


@lru_cache(maxsize=2)
def _load(card: str, weights_file: str, device: str) -> Model:
    return Model.from_weights(Card.model_validate_json(card), Path(weights_file)).to(
        torch.device(device)
    )
