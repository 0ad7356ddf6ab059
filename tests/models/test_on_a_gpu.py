"""Whole models on a real GPU, against the same models on the CPU."""

import numpy as np
import pytest
import torch
from tiny_models import VOCABULARY, random_bags, tiny_model

from relpipe.models.devices import best_device
from relpipe.models.kernels import kernels_for
from relpipe.models.presets import PRESETS, SENTENCE_PRESETS
from relpipe.training.feed import batch_of
from relpipe.training.step import Stepper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
every_preset = pytest.mark.parametrize("preset", [*PRESETS, *SENTENCE_PRESETS])
GPU = torch.device("cuda", 0)


@every_preset
def test_scores_are_those_of_the_cpu(preset):
    bags = random_bags(np.random.default_rng(0), 300)
    expected = tiny_model(preset).score(bags)
    np.testing.assert_allclose(tiny_model(preset).to(GPU).score(bags), expected, atol=1e-4)


def test_the_triton_kernels_pass_their_trial():
    assert best_device() == GPU
    assert kernels_for(GPU).__name__.endswith("gpu")


def test_a_batch_that_does_not_fit_is_halved():
    bags, model = (
        random_bags(np.random.default_rng(0), 20_000),
        tiny_model("pcnn-att", filters=2000),
    )
    expected = model.to(GPU).score(bags)
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + (200 << 20)  # The whole batch's features take 1 GB.
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(model.score(bags), expected, atol=1e-5)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def learnable_bags(seed, n, most):
    """A bag's words all come from a range of the vocabulary that belongs to its label."""
    random = np.random.default_rng(seed)
    bags, label = random_bags(random, n).take_sentences(most, random), random.integers(4, size=n)
    of_token = np.repeat(label, np.diff(bags.instances.offsets[bags.offsets]))
    instances = bags.instances._replace(tokens=3 + 9 * of_token + bags.instances.tokens % 9)
    return bags._replace(instances=instances, labels=label[:, None] == np.arange(3))


@every_preset
def test_training_learns_as_much_as_on_the_cpu(preset):
    most = 1 if preset in SENTENCE_PRESETS else 4

    def accuracy(device):
        model = tiny_model(preset, optimiser="adam", learning_rate=0.02).to(device)
        step = Stepper(model.network.train(), model.words, 120)
        # The batches grow, so the step is captured again several times.
        groups = (
            [batch_of(learnable_bags(n, 30 + n // 4, most), VOCABULARY, 1 / 40)] for n in range(120)
        )
        for batch in step.fitted(groups):
            step(batch)
        model.network.eval()
        bags = learnable_bags(1000, 400, most)
        is_positive = bags.labels.any(1)
        return np.mean((model.score(bags).argmax(1) == bags.labels.argmax(1))[is_positive])

    assert accuracy(GPU) > max(0.6, accuracy(torch.device("cpu")) - 0.1)
