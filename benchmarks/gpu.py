"""Time `pcnn-att` on a GPU, against compiled plain PyTorch in a CUDA graph, in the same run.

It needs only torch, Triton and NumPy: `PYTHONPATH=. python benchmarks/gpu.py`. The input is random
and shaped like NYT10: 38 tokens per sentence, 1.7 sentences per bag, 53 classes.
"""

import argparse
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import numpy as np
import torch
from timing.measuring import SECONDS, hardware_limits, rate
from timing.plain_gpu import PlainNetwork
from torch import Tensor

from relpipe.models.network import Network
from relpipe.models.tensors import Inputs, on_device
from relpipe.ragged import offsets_of
from relpipe.training.batches import Batch
from relpipe.training.replay import Replayed
from relpipe.training.step import Stepper

Job = tuple[Callable[..., Tensor], list]  # a function, and the batches to give it

N_WORDS, N_RELATIONS, TOKENS = 100_000, 52, 38
PCNN_ATT = SimpleNamespace(
    **{"kind": "bags", "encoder": "piecewise", "aggregator": "attention", "transformer": False},
    **{"word_dim": 50, "position_dim": 5, "max_distance": 64, "filters": 230, "window": 3},
    **{"name_features": 0, "gate_filters": 0, "dropout": 0.5, "vector_dropout": 0},
    has_unlabelled=False,
    **{"optimiser": "adam", "learning_rate": 0.004, "word_learning_rate": 0.0006},
    **{"warm_up": 0.02, "weight_decay": 0, "max_gradient_norm": None, "adversarial": 0},
)


def random_batch(n_instances: int, random: np.random.Generator) -> Batch:
    """Batches of one size have the same lengths in another order, so the peer compiles once."""
    fixed = np.random.default_rng(0)
    lengths = np.clip(fixed.gamma(6, TOKENS / 6, n_instances), 5, 120).astype(np.int64)
    sizes = np.diff(np.flatnonzero(np.r_[True, fixed.random(n_instances - 1) < 0.6, True]))
    lengths, sizes = random.permutation(lengths), random.permutation(sizes)
    ranks = np.exp(random.uniform(0, np.log(N_WORDS), lengths.sum()))  # Zipf's law
    rows, tokens = np.unique(ranks.astype(np.int64) - 1, return_inverse=True)
    starts = random.integers(lengths[:, None], size=(n_instances, 2))
    spans = np.stack([starts, starts + 1], axis=2).reshape(-1, 4)
    labels = (random.random((len(sizes), N_RELATIONS)) < 0.005).astype(np.float32)
    layout = tokens.astype(np.int32), offsets_of(lengths), np.arange(n_instances), spans
    weights = np.full(len(labels), 1 / len(labels), np.float32)
    return Batch(rows, np.array([len(rows)]), *layout, offsets_of(sizes), labels, sizes, weights)


def training(network: Network, words: Tensor, size: int) -> Job:
    random, step = np.random.default_rng(1), Stepper(network.train(), words, 10**7)
    batches = [*step.fitted([[random_batch(size, random) for _ in range(8)]])]
    if isinstance(network, PlainNetwork):
        network.expect(np.diff(batches[0].offsets)[batches[0].sentence])
    return step.on_tensors, batches


def scoring(network: Network, words: Tensor, size: int) -> Job:
    random, is_plain = np.random.default_rng(2), isinstance(network.eval(), PlainNetwork)
    batches = [random_batch(size, random) for _ in range(4)]

    @torch.inference_mode()
    def score(*batch: Tensor) -> Tensor:
        *layout, bounds, sizes = (tensor.long() for tensor in batch)
        if is_plain:
            return network.scores(Inputs(words, *layout), bounds)
        rows = network.statistics("fine", Inputs(words, *layout))
        return network.fine.of_bags(rows, bounds, sizes)

    if is_plain:
        network.expect(np.diff(batches[0].offsets))
    return Replayed(score) if is_plain and words.is_cuda else score, [
        (b.rows[b.tokens].astype(np.int32), *b[3:7], b.n_sentences) for b in batches
    ]


def rates(job: Job, size: int, device: torch.device, seconds: float) -> list[float]:
    """Return instances a second, with the input on the device and then in host memory."""
    work, batches = job

    def rounds(given: list, moved: Callable) -> Iterator[int]:
        while True:
            [work(*map(moved, batch)) for batch in given][-1].sum().item()
            yield size * len(given)

    there = [[on_device(array, device) for array in batch] for batch in batches]
    ways = (there, lambda tensor: tensor), (batches, lambda array: on_device(array, device))
    return [rate(rounds(*way), seconds, warm_up=2) for way in ways]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", type=torch.device)
    parser.add_argument("--train", type=int, default=8192, help="instances in a batch")
    parser.add_argument("--score", type=int, default=65536, help="instances in a batch")
    parser.add_argument("--seconds", type=float, default=SECONDS)
    options = parser.parse_args()
    device, seconds = options.device, options.seconds
    limit = hardware_limits(device.type, seconds / 5)[0]
    width = PCNN_ATT.word_dim + 2 * PCNN_ATT.position_dim
    dense = 2 * TOKENS * PCNN_ATT.window * width * PCNN_ATT.filters
    for make, size, passes in ((scoring, options.score, 1), (training, options.train, 3)):
        words, own = torch.randn(N_WORDS, PCNN_ATT.word_dim), Network(PCNN_ATT, N_RELATIONS)
        plain = PlainNetwork(PCNN_ATT, N_RELATIONS)
        plain.load_state_dict(own.state_dict())
        jobs = [make(each.to(device), words.to(device, copy=True), size) for each in (own, plain)]
        if make is scoring:
            scores = [work(*(on_device(a, device) for a in given[0])) for work, given in jobs]
            torch.testing.assert_close(*scores, atol=1e-3, rtol=0.05)  # The peer is in bf16.
        print(f"{make.__name__.title()}, {size:,} instances a batch")
        found = (rates(job, size, device, seconds) for job in jobs)
        for at, ours, theirs in zip(("device", "host"), *found, strict=True):
            print(
                f"  input on the {at}: {ours:,.0f} a second, {ours / theirs:.1f}x plain PyTorch, "
                f"{ours * dense * passes / limit:.0%} of peak FLOPS"
            )
    if device.type == "cuda":
        print(f"{torch.cuda.get_device_name()}, {limit / 1e12:.0f} TFLOPS in bf16")


if __name__ == "__main__":
    main()
