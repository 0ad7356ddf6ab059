"""Running the training loop on Ray Train's workers."""

import json
import logging
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import ray.train
import torch
from ray.train.torch import TorchConfig, TorchTrainer, get_device

from relpipe.config import Train
from relpipe.engines.ray import is_embedded, restore_home
from relpipe.engines.signals import off_main_thread
from relpipe.errors import UserError
from relpipe.progress import Progress, polling
from relpipe.training.plan import Plan

_MAX_THREADS = 8  # A step is too small to keep more cores busy.


def train_on_ray(
    plan: Plan, settings: Train, folder: Path, progress: Progress
) -> tuple[Path, list[dict[str, Any]]]:
    """The best epoch's checkpoint, and each epoch's metrics. `folder` must be this run's alone."""
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.2")  # Each report waits for one.
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    status = _Status(folder / "status.json")
    scaling = _scaling(settings)
    trainer = TorchTrainer(
        _work,
        train_loop_config={
            "plan": plan,
            "status": status,
            "threads": scaling.resources_per_worker["CPU"],
        },
        scaling_config=scaling,
        torch_config=_MeetInFile(file=folder / "rendezvous") if is_embedded() else TorchConfig(),
        run_config=ray.train.RunConfig(
            name="checkpoints",
            storage_path=str(folder),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
        ),
    )
    try:
        with polling(lambda: status.relay(progress)):
            result = off_main_thread(trainer.fit)
    except ray.train.WorkerGroupError as error:
        causes = (cause for cause in error.worker_failures.values() if isinstance(cause, UserError))
        raise next(causes, error) from None
    return Path(result.checkpoint.path), status.epochs


@dataclass
class _MeetInFile(TorchConfig):
    """Workers on one machine meet in a file, as torch's own store listens on every interface."""

    file: Path = Path()

    @property
    def backend_cls(self) -> type:
        class Backend(super().backend_cls):  # type: ignore[misc]
            def on_start(self, workers: Any, config: "_MeetInFile") -> None:
                kind = "nccl" if workers.get_resources_per_worker().get("GPU") else "gloo"
                joined = [
                    workers.execute_single_async(rank, _join, kind, config.file, rank, len(workers))
                    for rank in range(len(workers))
                ]
                ray.get(joined)

        return Backend


def _join(backend: str, file: Path, rank: int, size: int) -> None:
    store = torch.distributed.FileStore(str(file), size)
    torch.distributed.init_process_group(backend, store=store, rank=rank, world_size=size)


def _scaling(settings: Train) -> "ray.train.ScalingConfig":
    cluster = ray.cluster_resources()
    gpus = int(cluster.get("GPU", 0))
    use_gpu = settings.device == "gpu" or (settings.device == "auto" and gpus > 0)
    # A cluster may still grow, but an embedded Ray would wait for ever.
    if use_gpu and gpus < settings.workers and is_embedded():
        raise UserError(f"train.workers is {settings.workers}, but this machine has {gpus} GPUs")
    largest_node = max(node["Resources"].get("CPU", 0) for node in ray.nodes())
    cpus = max(1, int(min(cluster.get("CPU", 0) / settings.workers, largest_node, _MAX_THREADS)))
    return ray.train.ScalingConfig(
        num_workers=settings.workers, use_gpu=use_gpu, resources_per_worker={"CPU": cpus}
    )


def _work(given: dict[str, Any]) -> None:
    restore_home()
    # Imported here, so that Ray's controller, which unpickles this function, starts sooner.
    from relpipe.models.model import Model
    from relpipe.training.loop import fit

    torch.set_num_threads(given["threads"])
    plan, status = given["plan"], given["status"]
    is_leader = ray.train.get_context().get_world_rank() == 0
    model = Model.load(plan.initial_model).to(get_device())
    for epoch in fit(model, plan, status.write_steps if is_leader else lambda done, total: None):
        with tempfile.TemporaryDirectory() as folder:
            checkpoint = None
            if is_leader:
                status.write_epoch(epoch.metrics)
                if epoch.is_best:
                    model.save(Path(folder))
                    checkpoint = ray.train.Checkpoint.from_directory(folder)
            ray.train.report(epoch.metrics, checkpoint=checkpoint)


class _Status:
    """A file through which the leading worker tells the driver how far it is."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.steps = (0, 1)
        self.epochs: list[dict[str, Any]] = []
        self._written_at = 0.0

    def write_steps(self, done: int, total: int) -> None:
        self.steps = (done, total)
        if time.monotonic() - self._written_at > 0.5:
            self._write()

    def write_epoch(self, metrics: dict[str, Any]) -> None:
        self.epochs.append(metrics)
        self._write()

    def relay(self, progress: Progress) -> None:
        if not self.file.exists():
            return
        steps, epochs = json.loads(self.file.read_text())
        progress.advance(*steps)
        for metrics in epochs[len(self.epochs) :]:
            auc = "" if metrics["auc"] is None else f", validation AUC {metrics['auc']:.3f}"
            progress.note(f"epoch {metrics['epoch']}: loss {metrics['loss']:.3f}{auc}")
        self.epochs = epochs

    def _write(self) -> None:
        partial = self.file.with_suffix(".partial")
        partial.write_text(json.dumps([self.steps, self.epochs]))
        partial.replace(self.file)
        self._written_at = time.monotonic()
