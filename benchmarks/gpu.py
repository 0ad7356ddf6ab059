"""Time `pcnn-att` on a GPU, against compiled plain PyTorch in the same run.

It needs only torch, Triton and NumPy: `PYTHONPATH=. python benchmarks/gpu.py`. The input is random
and shaped like NYT10: 38 tokens per sentence, 1.7 sentences per bag, 53 classes.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import cycle
from types import SimpleNamespace

import numpy as np
import torch
from timing import plain_torch
from timing.measuring import SECONDS, hardware_limits, rate

from relpipe.models.network import Network
from relpipe.models.tensors import Inputs, on_device
from relpipe.ragged import offsets_of
from relpipe.training.batches import Batch
from relpipe.training.step import Stepper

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
    lengths = np.clip(random.gamma(6, TOKENS / 6, n_instances), 5, 120).astype(np.int64)
    ranks = np.exp(random.uniform(0, np.log(N_WORDS), lengths.sum()))  # Zipf's law
    rows, tokens = np.unique(ranks.astype(np.int64) - 1, return_inverse=True)
    starts = random.integers(lengths[:, None], size=(n_instances, 2))
    spans = np.stack([starts, starts + 1], axis=2).reshape(-1, 4)
    bounds = np.flatnonzero(np.r_[True, random.random(n_instances - 1) < 0.6, True])
    labels = (random.random((len(bounds) - 1, N_RELATIONS)) < 0.005).astype(np.float32)
    layout = tokens.astype(np.int32), offsets_of(lengths), np.arange(n_instances), spans
    weights = np.full(len(labels), 1 / len(labels), np.float32)
    return Batch(rows, np.array([len(rows)]), *layout, bounds, labels, np.diff(bounds), weights)


def speeds(options: argparse.Namespace) -> list[float]:
    """Return instances per second for training, then scoring, with input on device, then host."""
    device, random = torch.device(options.device), np.random.default_rng(0)
    network = Network(PCNN_ATT, N_RELATIONS).to(device)
    words = torch.randn(N_WORDS, PCNN_ATT.word_dim, device=device)

    def both_ways(work: Callable[..., torch.Tensor], batches: list, size: int) -> list[float]:
        def rounds(given: list, moved: Callable) -> Iterator[int]:
            for some in cycle([given]):
                [work(*map(moved, batch)) for batch in some][-1].sum().item()
                yield size * len(some)

        there = [[on_device(array, device) for array in batch] for batch in batches]
        ways = (there, lambda tensor: tensor), (batches, lambda array: on_device(array, device))
        return [rate(rounds(*way), options.seconds, warm_up=2) for way in ways]

    @torch.inference_mode()
    def score(*batch: torch.Tensor) -> torch.Tensor:
        *layout, bounds, sizes = (tensor.long() for tensor in batch)
        rows = network.statistics("fine", Inputs(words, *layout))
        return network.fine.finish(network.fine.merge(rows, bounds), sizes)

    step = Stepper(network.train(), words, 10**7)
    batches = [*step.fitted([[random_batch(options.train, random) for _ in range(8)]])]
    trained = both_ways(step.on_tensors, batches, options.train)
    network.eval()
    batches = [
        (b.rows[b.tokens].astype(np.int32), *b[3:7], b.n_sentences)
        for b in (random_batch(options.score, random) for _ in range(4))
    ]
    return trained + both_ways(score, batches, options.score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--train", type=int, default=8192, help="instances in a batch")
    parser.add_argument("--score", type=int, default=65536, help="instances in a batch")
    parser.add_argument("--seconds", type=float, default=SECONDS)
    options = parser.parse_args()
    limit, own = hardware_limits(options.device, options.seconds / 5)[0], speeds(options)
    if options.device != "cpu":
        print(torch.cuda.get_device_name(), f"{torch.cuda.max_memory_allocated() / 2**30:.1f} GB")
    plain_torch.install(plain_torch.VARIANTS["compiled, bf16"])
    width = PCNN_ATT.word_dim + 2 * PCNN_ATT.position_dim
    dense = 2 * TOKENS * PCNN_ATT.window * width * PCNN_ATT.filters
    cases = [(work, at) for work in ("Trained", "Scored") for at in ("device", "host")]
    for (work, at), ours, theirs in zip(cases, own, speeds(options), strict=True):
        share = ours * dense * (3 if work == "Trained" else 1) / limit
        print(
            f"{work}, input on the {at}: {ours:,.0f} a second, {ours / theirs:.1f}x plain PyTorch, "
            f"{share:.0%} of peak FLOPS"
        )


if __name__ == "__main__":
    main()
