"""Running the training loop on Ray Train's workers."""

import logging
import os
import secrets
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
import torch
from ray.train.torch import TorchConfig, TorchTrainer

from relpipe.config import Train
from relpipe.engines.ray import is_embedded, restore_home
from relpipe.engines.ray_gpus import worker_device
from relpipe.engines.signals import off_main_thread
from relpipe.errors import UserError
from relpipe.lake.store import Store
from relpipe.metrics import headline
from relpipe.models.devices import best_device
from relpipe.progress import Progress, polling
from relpipe.training.plan import INITIAL_MODEL, Plan
from relpipe.training.tensorboard import write_curves

_MAX_THREADS = 8  # A step is too small to keep more cores busy.
_RESTARTS = 3


def train_on_ray(
    plan: Plan, settings: Train, logs: Store, progress: Progress, use_gpu: bool = False
) -> list[dict[str, Any]]:
    """Train and return each epoch's metrics. If a worker dies, all resume from the checkpoint."""
    # Ray only notices that training has ended at its next health check.
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.2")
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    status, scaling = _Status(plan.store), scaling_of(settings.workers, use_gpu)
    status.write()
    with tempfile.TemporaryDirectory(prefix="relpipe-") as folder:
        trainer = TorchTrainer(
            _work,
            train_loop_config={"plan": plan, "threads": scaling.resources_per_worker["CPU"]},
            scaling_config=scaling,
            torch_config=_MeetInFile(folder=Path(folder)) if is_embedded() else TorchConfig(),
            # Checkpoints go to the plan's store, not to Ray, so they outlive the driver.
            run_config=ray.train.RunConfig(
                storage_path=folder, failure_config=ray.train.FailureConfig(max_failures=_RESTARTS)
            ),
        )
        with polling(lambda: status.relay(progress, logs)):
            off_main_thread(trainer.fit)
    if status.refusal:
        raise UserError(status.refusal)
    return status.epochs


@dataclass
class _MeetInFile(TorchConfig):
    """Rendezvous through a file on one machine: torch's TCP store listens on every interface."""

    folder: Path = Path()

    @property
    def backend_cls(self) -> type:
        class Backend(super().backend_cls):  # type: ignore[misc]
            def on_start(self, workers: Any, config: "_MeetInFile") -> None:
                kind = "nccl" if workers.get_resources_per_worker().get("GPU") else "gloo"
                file = config.folder / secrets.token_hex(8)  # A restart needs a new one.
                joined = [
                    workers.execute_single_async(rank, _join, kind, file, rank, len(workers))
                    for rank in range(len(workers))
                ]
                ray.get(joined)

        return Backend


def _join(backend: str, file: Path, rank: int, size: int) -> None:
    store = torch.distributed.FileStore(str(file), size)
    torch.distributed.init_process_group(backend, store=store, rank=rank, world_size=size)


def scaling_of(workers: int, use_gpu: bool) -> "ray.train.ScalingConfig":
    nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    fitting = (
        cpus
        for cpus in range(_MAX_THREADS, 0, -1)
        if sum(node // cpus for node in nodes) >= workers
    )
    return ray.train.ScalingConfig(
        num_workers=workers,
        use_gpu=use_gpu,
        resources_per_worker={"CPU": next(fitting, 1)},
    )


def _work(given: dict[str, Any]) -> None:
    restore_home()
    # Imported here, so that Ray's controller, which unpickles this function, starts sooner.
    from relpipe.models.model import Model
    from relpipe.training.loop import fit

    torch.set_num_threads(given["threads"])
    plan = given["plan"]
    status = _Status(plan.store, is_writer=ray.train.get_context().get_world_rank() == 0)
    model = Model.load(plan.store.local(INITIAL_MODEL)).to(best_device(worker_device()))
    try:
        for metrics in fit(model, plan, status.write_steps, resumable=True):
            status.epochs.append(metrics)
            status.write()
    except UserError as error:  # If raised, Ray would retry it and fail again.
        status.refusal = str(error)
        status.write()


class _Status:
    """A file through which the rank 0 worker reports its progress to the driver."""

    def __init__(self, store: Store, is_writer: bool = True) -> None:
        self.store, self.is_writer = store, is_writer
        self.steps = (0, 1)
        self.epochs: list[dict[str, Any]] = []
        self.refusal: str | None = None
        self._written_at = 0.0

    def write_steps(self, done: int, total: int) -> None:
        self.steps = (done, total)
        if time.monotonic() - self._written_at > 2:
            self.write()

    def write(self) -> None:
        if self.is_writer:
            self.store.write_json("status.json", [self.steps, self.epochs, self.refusal])
        self._written_at = time.monotonic()

    def relay(self, progress: Progress, logs: Store) -> None:
        steps, epochs, self.refusal = self.store.read_json("status.json")
        progress.advance(*steps)
        if new := epochs[len(self.epochs) :]:
            self.epochs = epochs
            write_curves(logs, new)
        for metrics in new:
            name, value = headline(metrics)
            measured = "" if value is None else f", validation {name} {value:.3f}"
            progress.note(f"epoch {metrics['epoch']}: loss {metrics['loss']:.3f}{measured}")
