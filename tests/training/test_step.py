"""A step against torch's own optimisers, and the GPU's replayed step against the ordinary one."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from tiny_models import VOCABULARY, random_bags, tiny_model
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from relpipe.models.kernels import kernels_for
from relpipe.training import replay
from relpipe.training.feed import batch_of, even_bounds
from relpipe.training.step import Stepper
from relpipe.training.update import Update

# A CUDA graph cannot hold these: each needs a number from the device, or copies one to it.
WAITS_FOR_DEVICE = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Tape(TorchDispatchMode):
    """Like a CUDA graph, it repeats the same kernels on the same memory, and runs no Python."""

    def __init__(self):
        super().__init__()
        self.calls, self.has_just_run = [], True

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert not WAITS_FOR_DEVICE & set(operator.tags), operator
        assert operator is not torch.ops.aten.lift_fresh.default
        result = operator(*args, **kwargs or {})
        if not operator.is_view and torch.Tag.inplace_view not in operator.tags:
            self.calls.append((lambda: operator(*args, **kwargs or {}), result))
        return result

    @torch.no_grad()
    def replay(self):
        for call, result in [] if self.has_just_run else self.calls:
            for target, fresh in zip(tree_leaves(result), tree_leaves(call()), strict=True):
                if target is not None:
                    target.copy_(fresh)
        self.has_just_run = False


@pytest.fixture
def use_gpu_kernels(monkeypatch):
    """A function that switches to them, and gives the device and the list of recordings."""
    pytest.importorskip("triton")
    from relpipe.models.kernels import gpu

    for module in ("convolving", "network"):
        monkeypatch.setattr(f"relpipe.models.{module}.trains_in_bf16", lambda _: False)
    recordings, launch, record = [], gpu._launch, replay.record

    def record_on_gpu(function):
        recordings.append(record(function))
        return recordings[-1]

    def record_on_tape(function):
        recordings.append(tape := Tape())

        def launch_on_tape(kernel, rows, *arguments, **sizes):
            arguments = [a.contiguous() if torch.is_tensor(a) else a for a in arguments]
            tape.calls.append((lambda: launch(kernel, rows, *arguments, **sizes), None))
            with _disable_current_modes():
                launch(kernel, rows, *arguments, **sizes)

        with monkeypatch.context() as patch, tape:
            patch.setattr(gpu, "_launch", launch_on_tape)
            return tape.replay, function()

    def switch():
        has_gpu = torch.cuda.is_available()
        monkeypatch.setattr(replay, "record", record_on_gpu if has_gpu else record_on_tape)
        monkeypatch.setenv("RELPIPE_KERNELS", "gpu")
        kernels_for.cache_clear()
        return torch.device("cuda" if has_gpu else "cpu"), recordings

    yield switch
    kernels_for.cache_clear()


@pytest.mark.parametrize(
    "preset", ["pcnn-att", pytest.param("shtcnn", marks=pytest.mark.slow), "mimlre"]
)
def test_a_padded_and_replayed_step_is_the_ordinary_step(preset, use_gpu_kernels):
    def trained(device):
        small = {"gate_filters": 4, "gate_threshold": 0.5} if preset == "shtcnn" else {}
        model = tiny_model(preset, dropout=0, optimiser="sgd", learning_rate=0.1, **small)
        step = Stepper(model.to(device).network.train(), model.words, 4)
        batches = [
            batch_of(random_bags(np.random.default_rng(n), 3 - n % 2), VOCABULARY, 0.3)
            for n in range(4)
        ]
        losses = [step(batch).item() for batch in step.fitted([batches])]
        return torch.tensor(losses), {name: own.cpu() for name, own in step.state().items()}

    expected = trained(torch.device("cpu"))
    device, recordings = use_gpu_kernels()
    torch.testing.assert_close(trained(device), expected, atol=1e-4, rtol=1e-4)
    assert len(recordings) == 2  # the gradients and the update, once each


def test_adams_update_can_be_replayed(use_gpu_kernels):
    def updated(device, wrap):
        model = tiny_model("pcnn-att", max_gradient_norm=1).to(device)
        update = Update(model.network, model.words, 5, rows_repeat=True)
        move, size = wrap(update), sum(each.numel() for each in update.parameters)
        for _ in range(5):
            given = torch.randn(size), torch.randint(VOCABULARY, (2, 9)), torch.randn(2, 9, 8)
            move(*(each.to(device) for each in given))
        return update.state(), model.words

    device, _ = use_gpu_kernels()
    torch.testing.assert_close(updated(device, replay.Replayed), updated(device, lambda f: f))


def test_the_update_is_torchs_adamw_and_sparse_adam():
    model, theirs = (tiny_model("pcnn-att", weight_decay=0.1, warm_up=0.3) for _ in range(2))
    settings, update = model.card.settings, Update(model.network, model.words, 9, False)
    groups = [
        {"params": [p for p in theirs.network.parameters() if (p.ndim > 1) == is_matrix]}
        | {"weight_decay": 0.1 * is_matrix}
        for is_matrix in (True, False)
    ]
    optimisers = (
        torch.optim.AdamW(groups, settings.learning_rate),
        torch.optim.SparseAdam([theirs.words], settings.word_learning_rate),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda n: min((n + 1) / 3, (9 - n) / 10))
        for each in optimisers
    ]
    for _ in range(9):
        parameters = [parameter for group in groups for parameter in group["params"]]
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        rows, of_rows = torch.randperm(VOCABULARY)[None, :20], torch.randn(1, 20, 8)
        theirs.words.grad = (
            torch.zeros(VOCABULARY, 8).index_copy(0, rows[0], of_rows[0]).to_sparse(1)
        )
        update(torch.cat([parameter.grad.flatten() for parameter in parameters]), rows, of_rows)
        for each in (*optimisers, *schedules):
            each.step()
    torch.testing.assert_close(model.network.state_dict(), theirs.network.state_dict())
    torch.testing.assert_close(model.words, theirs.words)


@pytest.mark.parametrize("seed", range(10))
def test_batches_hold_like_numbers_of_tokens_and_none_is_empty(seed):
    random = np.random.default_rng(seed)
    bags = random_bags(random, 200)
    tokens = np.diff(bags.instances.offsets[bags.offsets])
    bounds = even_bounds(bags, 8)
    assert (bounds[0], bounds[-1]) == (0, 200)
    assert np.abs(np.add.reduceat(tokens, bounds[:-1]) - tokens.sum() / 8).max() <= tokens.max()
    assert np.diff(even_bounds(bags, 190 + seed)).min() == 1


@pytest.mark.slow
def test_the_gpus_benchmark_needs_nothing_but_torch_and_numpy(pytestconfig):
    without = "import sys, runpy; sys.modules.update(pydantic=None, numba=None, pyarrow=None)"
    run = "sys.path.insert(0, 'benchmarks'); runpy.run_module('gpu', run_name='__main__')"
    small = ["--device", "cpu", "--train", "9", "--score", "9", "--seconds", "0.01"]
    env = os.environ | {"RELPIPE_KERNELS": "reference", "TORCHDYNAMO_DISABLE": "1"}
    command = [sys.executable, "-c", f"{without}; {run}", *small]
    printed = subprocess.run(
        command, cwd=pytestconfig.rootpath, env=env, capture_output=True, text=True
    )
    assert printed.stdout.count("x plain PyTorch") == 4, printed.stderr
