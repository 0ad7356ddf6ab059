"""GPUs that cannot be used, or not in full. Stand-ins bring the faults about."""

import sys

import numpy as np
import pytest
import torch
from tiny_models import random_bags, tiny_model

from relpipe.models import devices, kernels
from relpipe.models.devices import best_device

DEVICE = best_device()


@pytest.fixture(autouse=True)
def nothing_said_yet(monkeypatch):
    monkeypatch.setattr(devices, "_fallbacks", [])


@pytest.mark.parametrize(("cuda", "said"), [(None, "without CUDA"), ("13.2", "finds no driver")])
def test_a_gpu_that_torch_does_not_see_is_reported(cuda, said, tmp_path, monkeypatch, caplog):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    assert best_device.__wrapped__("cpu").type == "cpu"
    assert not caplog.messages
    assert best_device.__wrapped__().type == "cpu"
    assert [said in message for message in caplog.messages] == [True]


def test_a_gpu_on_which_torch_cannot_compute_gives_the_cpu(monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nfor execution on the device")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    assert best_device.__wrapped__().type == "cpu"
    assert caplog.messages == [
        "Using the CPU, as torch cannot use cuda:0: "
        "CUDA error: no kernel image is available for execution on the device"
    ]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (None, None),
        ("old card", "Ampere"),
        ("no Triton", "kernels.gpu"),
        ("no compiler", "Python.h"),
        ("no gradient", "differ from plain torch"),
    ],
)
def test_kernels_are_trusted_only_after_a_trial(fault, said, monkeypatch, caplog):
    gpu = pytest.importorskip("relpipe.models.kernels.gpu")
    launch = gpu._launch

    def faulty(kernel, *arguments, **sizes):
        if fault == "no compiler":
            raise RuntimeError("fatal error: Python.h: No such file or directory")
        if not (fault == "no gradient" and kernel is gpu.triton_kernels.pool_backward):
            launch(kernel, *arguments, **sizes)

    monkeypatch.setattr(gpu, "_launch", faulty)
    capability = (7, 5) if fault == "old card" else (9, 0)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    if fault == "no Triton":
        monkeypatch.setitem(sys.modules, gpu.__name__, None)
    with torch.inference_mode():
        assert kernels._tried(DEVICE) == ("reference" if fault else "gpu")
    assert [said in message for message in caplog.messages] == [True] * bool(fault)


def test_scoring_halves_a_batch_until_it_fits():
    def run_out(_, given):
        if len(given[0].spans) > room:
            raise torch.OutOfMemoryError

    model, bags = tiny_model("pcnn-att"), random_bags(np.random.default_rng(0), 30)
    expected, room = model.score(bags), 9
    model.network.fine_encoder.register_forward_pre_hook(run_out)
    np.testing.assert_allclose(model.score(bags), expected, atol=1e-6)
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        model.score(bags)
