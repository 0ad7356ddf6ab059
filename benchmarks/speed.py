"""Bare training and scoring speed on wikibags, as ratios to OpenNRE's PCNN+ATT in the same run.

Each side runs in a process of its own, from its stored input to updated weights or to scores in
memory. After a warm-up, the input repeats until SECONDS have passed.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import opennre_peer

from relpipe.cli.printing import print_table
from relpipe.config import Config
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake

SECONDS = 10
WARM_UP_BATCHES = 10


def rate(instances_per_batch: Iterator[int]) -> float:
    """Instances a second."""
    sum(islice(instances_per_batch, WARM_UP_BATCHES))
    began, done = time.perf_counter(), 0
    while time.perf_counter() - began < SECONDS:
        done += next(instances_per_batch)
    return done / (time.perf_counter() - began)


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def time_opennre(data: Path, folder: Path) -> tuple[float, float, float]:
    import torch

    peer = opennre_peer.framework(data, folder)

    def train() -> Iterator[int]:
        peer.train()
        while True:
            for label, _, scope, *tensors in peer.train_loader:
                peer.criterion(peer.model(label, scope, *tensors, bag_size=0), label).backward()
                peer.optimizer.step()
                peer.optimizer.zero_grad()
                yield int(scope[-1, 1])

    @torch.no_grad()
    def score() -> Iterator[int]:
        peer.eval()
        while True:
            for _, _, scope, *tensors in peer.test_loader:
                peer.model(None, scope, *tensors, train=False, bag_size=0).numpy()
                yield int(scope[-1, 1])

    return rate(train()), rate(score()), peak_gigabytes()


def time_relpipe(config: Config, folder: Path) -> tuple[float, float, float]:
    import numpy as np

    from relpipe.training.examples import Examples, featurised
    from relpipe.training.export import export_plan, untrained_model
    from relpipe.training.loop import fit
    from relpipe.training.shard_reader import read_shard
    from relpipe.training.shards import in_groups
    from relpipe.training.step import Stepper

    lake = Lake.open(config.lake)
    examples = Examples(lake, lake.version("examples"))
    model = untrained_model(examples, config)
    plan = export_plan(examples, model, config, Store(str(folder / config.preset)))
    if model.network.has_gate:  # What a gate saves depends on what it has learnt.
        next(fit(model, plan))

    def train() -> Iterator[int]:
        step, random = Stepper(model, total_steps=10**4), np.random.default_rng(0)
        model.network.train()
        while True:
            for bags in in_groups(
                read_shard(plan.train[0], random), model.card.settings.batch_size
            ):
                step(bags, random)
                yield len(bags.instances.spans)

    def score() -> Iterator[int]:
        model.network.eval()
        while True:
            for batch in examples.batches("test"):
                bags = featurised(batch, model.featuriser, [])
                model.score(bags)
                yield len(bags.instances.spans)

    scoring = rate(score())
    return rate(train()), scoring, peak_gigabytes()


def build_lake(config: Config) -> None:
    from relpipe.stages.build_bags import build_bags

    build_bags(config)


def in_own_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def wikibags_config(data: Path, lake: Path, preset: str) -> Config:
    same_batches = {"batch_size": opennre_peer.BATCH_SIZE} if preset == "pcnn-att" else {}
    vectors = str(data / "glove" / "glove.6B.50d.trimmed.txt.gz")
    return Config(
        lake=str(lake),
        dataset={s: str(data / "wikibags" / f"{s}.jsonl.gz") for s in ("train", "valid", "test")},
        model={"name": preset, "vectors": vectors, "settings": same_batches},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wikibags/ and glove/")
    parser.add_argument("--lake", type=Path, help="a lake that already holds wikibags")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lake = options.lake or folder / "lake"
        configs = {
            name: wikibags_config(options.data, lake, name) for name in ("pcnn-att", "shtcnn")
        }
        if not options.lake:
            in_own_process(build_lake, configs["shtcnn"])
        peer = in_own_process(time_opennre, options.data, folder)
        results = {"OpenNRE pcnn-att": peer} | {
            f"relpipe {name}": in_own_process(time_relpipe, config, folder)
            for name, config in configs.items()
        }
    print_table(
        ["", "Trained /s", "Ratio", "Scored /s", "Ratio", "Peak GB"],
        [
            (
                name,
                round(train),
                f"{train / peer[0]:.1f}x",
                round(score),
                f"{score / peer[1]:.1f}x",
                f"{memory:.1f}",
            )
            for name, (train, score, memory) in results.items()
        ],
    )


if __name__ == "__main__":
    main()
