"""Checkpoints after each epoch. A resumed run gives exactly the result of an uninterrupted one."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file

from relpipe.lake.store import Store
from relpipe.metrics import best_epoch
from relpipe.models.model import Model
from relpipe.training.step import Stepper

History = list[dict[str, Any]]
"""Each finished epoch's metrics."""

CHECKPOINT_VERSION = 2  # A run that began with another version restarts from scratch.
_FILE = "checkpoint.safetensors"


def save(store: Store, model: Model, step: Stepper, history: History) -> None:
    """Save the best model first, so that a checkpoint never refers to a missing model."""
    best = best_epoch(history)
    if best == len(history):
        save_model(store, _best_folder(best), model)
    with TemporaryDirectory(prefix="relpipe-") as folder:
        file = Path(folder, _FILE)
        save_file(step.state(), file, {"history": json.dumps(history), "steps": str(step.steps)})
        store.write(_FILE, file)
    if best == len(history) > 1:
        store.remove(_best_folder(best_epoch(history[:-1])))


def restore(store: Store, step: Stepper) -> History:
    if not store.exists(_FILE):
        return []
    with TemporaryDirectory(prefix="relpipe-") as folder:
        store.system.get_file(store.uri(_FILE), str(Path(folder, _FILE)))
        with safe_open(Path(folder, _FILE), "pt") as saved:
            names, about = saved.keys(), saved.metadata()
            step.restore(
                {name: saved.get_tensor(name).clone() for name in names}, int(about["steps"])
            )
    return json.loads(about["history"])


def best_model(store: Store, history: History) -> Model:
    return Model.load(store.local(_best_folder(best_epoch(history))))


def save_model(store: Store, name: str, model: Model) -> None:
    with TemporaryDirectory(prefix="relpipe-") as folder:
        model.save(Path(folder))
        for file in Path(folder).iterdir():
            store.write(f"{name}/{file.name}", file)


def _best_folder(epoch: int) -> str:
    return f"best-{epoch}"
