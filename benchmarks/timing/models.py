"""Time the models alone: from stored input to updated weights, or to scores in memory."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import opennre_peer
import pyarrow.parquet as pq

from relpipe.config import Config
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.training.plan import INITIAL_MODEL, Plan, Shard
from timing.measuring import SECONDS, peak_gigabytes, rate

_TRAINED = "trained"


class Speeds(NamedTuple):
    trained: np.ndarray  # per second: instances, and multiplications of a dense convolution
    scored: np.ndarray  # the same, and bytes read from lookup tables
    gigabytes: float
    start_up: float  # seconds from the first import to the first scores


def prepare(config: Config, folder: Path) -> None:
    """Export shards and train for one epoch, because an untrained gate would save no work."""
    from relpipe.stages.build_bags import build_bags
    from relpipe.training.checkpoints import save_model
    from relpipe.training.examples import Examples
    from relpipe.training.loop import fit
    from relpipe.training.preparing import export_plan, untrained_model

    build_bags(config)
    lake, store = Lake.open(config.lake), Store(str(folder / config.preset))
    if not store.exists(f"{_TRAINED}/model.json"):
        examples = Examples(lake, lake.version("examples"))
        model = untrained_model(examples, config)
        next(fit(model, export_plan(examples, model, config, store)))
        save_model(store, _TRAINED, model)


def time_opennre(data: Path, folder: Path) -> Speeds:
    began = time.perf_counter()
    import torch

    multiprocessing.set_start_method("fork", force=True)  # as in a script, for its data loaders
    peer = opennre_peer.framework(data, folder)
    n_weights = peer.model.module.sentence_encoder.conv.weight.numel()

    def work(scope: Any, tensors: Any) -> np.ndarray:
        return np.array([int(scope[-1, 1]), int(tensors[-1].count_nonzero()) * n_weights, 0])

    def train() -> Iterator[np.ndarray]:
        peer.train()
        for label, _, scope, *tensors in chain.from_iterable(peer.train_loader for _ in count()):
            peer.criterion(peer.model(label, scope, *tensors, bag_size=0), label).backward()
            peer.optimizer.step()
            peer.optimizer.zero_grad()
            yield work(scope, tensors)

    @torch.no_grad()
    def score() -> Iterator[np.ndarray]:
        peer.eval()
        for _, _, scope, *tensors in chain.from_iterable(peer.test_loader for _ in count()):
            peer.model(None, scope, *tensors, train=False, bag_size=0).numpy()
            yield work(scope, tensors)

    next(scores := score())
    start_up, scored = time.perf_counter() - began, rate(scores)
    scores.close()
    return Speeds(rate(train()), scored, peak_gigabytes(), start_up)


def time_model(config: Config, folder: Path, plain: str | None, seconds: float = SECONDS) -> Speeds:
    """Time a model with relpipe's kernels, or with the plain PyTorch variant named `plain`."""
    began = time.perf_counter()
    from relpipe.models.cores import across_cores
    from relpipe.models.model import Model
    from relpipe.training.examples import Examples, featurised
    from relpipe.training.feed import batch_groups
    from relpipe.training.step import Stepper
    from timing import plain_torch

    if plain:
        plain_torch.install(plain_torch.VARIANTS[plain])
    lake, plan = Lake.open(config.lake), Plan.load(Store(str(folder / config.preset)))
    examples, model = (
        Examples(lake, lake.version("examples")),
        Model.load(plan.store.local(_TRAINED)),
    )
    work = _count_work(model.network)

    def done(n_instances: int) -> np.ndarray:
        return np.array([n_instances, *sum((work.pop() for _ in work[:]), np.zeros(2))])

    def score_batch(batch: Any) -> int:
        bags = featurised(batch, model.featuriser, [])
        model.score(bags)
        return len(bags.instances.spans)

    def train() -> Iterator[np.ndarray]:
        step, random = Stepper(model.network.train(), model.words, 10**5), np.random.default_rng(0)
        parts = chain.from_iterable(read_plainly(plan.train[0], random) for _ in count())
        size = model.card.settings.batch_size
        for batch in step.fitted(batch_groups(parts, model, size, 10**5, random)):
            step(batch)
            yield done(len(batch.spans))

    batches = chain.from_iterable(examples.batches("test") for _ in count())
    score_batch(next(batches))
    start_up, scores = time.perf_counter() - began, across_cores(score_batch, batches)
    scored = rate(map(done, scores), seconds, warm_up=4)
    scores.close()
    work.clear()
    return Speeds(rate(train(), seconds, warm_up=20), scored, peak_gigabytes(), start_up)


def read_plainly(shard: Shard, random: Any = None) -> Iterator[Any]:
    """Read a shard's bags without Petastorm."""
    from relpipe.training.shards import decode

    for name in shard.files:
        table = pq.ParquetFile(shard.store.local(name)).read(use_threads=False)
        table = table.take(random.permutation(len(table))) if random else table
        yield decode({column: table[column].to_numpy() for column in table.column_names})


def _count_work(network: Any) -> list[np.ndarray]:
    """Return a list to which each encoder call adds (dense multiplications, table bytes read)."""
    work = []
    for name, encoder in network.named_modules():
        if name.endswith("encoder.text"):
            weights = [p for own, p in encoder.named_parameters() if own.endswith("weight")]
            each = np.array([sum(w.numel() for w in weights), 2 * 3 * sum(map(len, weights))])

            def note(_: Any, given: Any, each: np.ndarray = each) -> None:
                lengths = np.diff(given[0].offsets.numpy())
                work.append(each * lengths[given[0].sentence.numpy()].sum())

            encoder.register_forward_pre_hook(note)
    return work


def validation_figure(config: Config, folder: Path, kernels: str) -> float:
    """Return AUC or macro-F1 of the model that `prepare` trained, scored with these kernels."""
    os.environ["RELPIPE_KERNELS"] = kernels
    from relpipe.metrics import headline
    from relpipe.models.model import Model
    from relpipe.training.validation import validate

    plan = Plan.load(Store(str(folder / config.preset)))
    return headline(validate(Model.load(plan.store.local(_TRAINED)), plan.valid[0]))[1]


def epoch_seconds(config: Config, folder: Path, epochs: int, through_ray: bool) -> float:
    """Return mean seconds per epoch after the first, without validation, on or off Ray."""
    from relpipe.engines.ray import ray_session
    from relpipe.models.model import Model
    from relpipe.progress import Progress
    from relpipe.training import loop
    from relpipe.training.checkpoints import save_model

    plan, ends = Plan.load(Store(str(folder / config.preset))), []
    model = Model.load(plan.store.local(INITIAL_MODEL))
    model.card.settings = model.card.settings.model_copy(update={"epochs": epochs})
    plan.store.remove("timed")
    plan = replace(plan, store=plan.store.at("timed"), valid=[Shard(plan.store, [], 0)])

    class Stopwatch(Progress):
        def note(self, message: str) -> None:
            ends.append(time.perf_counter())

    if through_ray:
        save_model(plan.store, INITIAL_MODEL, model)
        with ray_session(None):
            from relpipe.training.ray_train import train_on_ray

            train_on_ray(plan, config.train, plan.store.at("logs"), Stopwatch())
    else:
        loop.read_shard = read_plainly
        ends = [time.perf_counter() for _ in loop.fit(model, plan)]
    return (ends[-1] - ends[0]) / (len(ends) - 1)
