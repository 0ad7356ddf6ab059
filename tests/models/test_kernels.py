"""Each device's kernels against plain torch. With no GPU, Triton's interpreter runs its own."""

import os
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
import torch
from tiny_models import VOCABULARY, random_instances, tiny_model

from relpipe.models.batch import Instances
from relpipe.models.kernels import parts, reference
from relpipe.models.tensors import Inputs
from relpipe.ragged import offsets_of

MAX_DISTANCE = 4


def kernels_named(name):
    """The module, and the device for its tensors."""
    if name == "gpu":
        pytest.importorskip("triton")
    has_gpu = name == "gpu" and torch.cuda.is_available()
    return import_module(f"relpipe.models.kernels.{name}"), "cuda" if has_gpu else "cpu"


def random_convolution(seed, device):
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    instances = random_instances(random, int(random.integers(1, 8)))
    window, n_filters = int(random.integers(1, 6)), int(random.integers(1, 300 if seed % 3 else 9))
    n_banks = 1 + seed % 2
    shapes = (
        (VOCABULARY, 7),
        (2, 2 * MAX_DISTANCE + 1, 3),
        (n_banks * n_filters, window, 13),
        (n_banks * n_filters,),
    )
    vectors, *others = (torch.randn(s).to(device).requires_grad_() for s in shapes)
    inputs = Inputs.of(vectors, instances)
    cuts = (inputs.spans[:, 1::2] + window // 2).view(len(inputs.spans), n_banks, -1).sort(2).values
    return inputs, *others, cuts


def assert_same_with_gradients(actual, expected, parameters):
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    upstream = [torch.randn_like(each).relu() for each in expected]
    gradients = [torch.autograd.grad(result, parameters, upstream) for result in (actual, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def naive(inputs, positions, weight, bias, cuts):
    """One sentence at a time, through conv1d."""
    window, pooled = weight.shape[1], []
    for i, spans in enumerate(inputs.spans.tolist()):
        first, stop = inputs.offsets[inputs.sentence[i] : inputs.sentence[i] + 2]
        rows = []
        for place, token in enumerate(inputs.tokens[first:stop]):
            distances = [
                min((place - at for at in range(*span)), key=abs) for span in (spans[:2], spans[2:])
            ]
            head, tail = np.clip(distances, -MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
            rows.append(torch.cat([inputs.vectors[token], positions[0, head], positions[1, tail]]))
        signal, filters = torch.stack(rows).T.double(), weight.transpose(1, 2).double()
        outputs = torch.conv1d(signal, filters, padding=window - 1).float()
        for bank, own_cuts in zip(outputs.chunk(cuts.shape[1]), cuts[i].tolist(), strict=True):
            pieces = bank.tensor_split(own_cuts, dim=1)
            pooled += [p.max(1).values if p.numel() else p.sum(1) for p in pieces]
    pooled = torch.stack(pooled).view(*cuts.shape[:2], cuts.shape[2] + 1, -1)
    return (pooled + bias.view(cuts.shape[1], 1, -1)).relu()


@pytest.mark.parametrize("name", ["reference", "cpu", "gpu"])
@pytest.mark.parametrize("seed", range(12))
def test_values_and_gradients_match_conv1d(name, seed):
    kernels, device = kernels_named(name)
    inputs, *parameters, _ = arguments = random_convolution(seed, device)
    actual, expected = kernels.pooled_convolution(*arguments), naive(*arguments)
    assert_same_with_gradients([actual], [expected], [inputs.vectors, *parameters])


@pytest.mark.parametrize("seed", range(6))
def test_words_in_bf16_move_a_value_by_no_more_than_their_rounding(seed):
    kernels, device = kernels_named("gpu" if torch.cuda.is_available() else "cpu")
    arguments = random_convolution(seed, device)
    actual, expected = kernels.pooled_convolution(*arguments, True).float(), naive(*arguments)
    assert 1e-4 < (actual - expected).abs().max() < 0.2


@pytest.mark.parametrize("name", ["cpu", "gpu"])
@pytest.mark.parametrize("seed", range(6))
@torch.inference_mode()
def test_lookup_tables_give_the_same_to_16_bits_even_when_they_fill_up(name, seed, monkeypatch):
    kernels, device = kernels_named(name)
    if seed > 2:
        monkeypatch.setitem(parts._TABLE_BYTES, device, 1)
    inputs, positions, weight, bias, cuts = random_convolution(seed, device)
    tables = parts.Tables(inputs.vectors, positions, weight)
    for tokens in (inputs.tokens % 3, inputs.tokens, inputs.tokens % 3):
        inputs = inputs._replace(tokens=tokens)
        expected = reference.pooled_convolution(inputs, positions, weight, bias, cuts)
        actual = kernels.pool(*tables.look_up(inputs), bias, cuts)
        torch.testing.assert_close(actual, expected, atol=2e-3 * weight.shape[1], rtol=0)


@torch.inference_mode()
def test_the_largest_sum_that_a_table_allows_does_not_overflow():
    vectors, positions, weight = torch.ones(1, 7), torch.ones(2, 9, 3), torch.ones(2, 3, 13)
    weight[1] = -1
    one = Instances(np.zeros(5), np.array([0, 5]), np.array([0]), np.array([[0, 1, 4, 5]]))
    found = parts.Tables(vectors, positions, weight).look_up(Inputs.of(vectors, one))
    pooled = kernels_named("cpu")[0].pool(*found, torch.tensor([0, 40.0]), torch.tensor([[[2, 5]]]))
    assert pooled[0, 0, 1].tolist() == pytest.approx([39, 1], abs=0.01)


@pytest.mark.parametrize("name", ["cpu", "gpu"])
@pytest.mark.parametrize("seed", range(4))
def test_sums_and_weighted_means_match_the_reference(name, seed):
    (kernels, device), random = kernels_named(name), np.random.default_rng(seed)
    torch.manual_seed(seed)
    offsets = torch.tensor(offsets_of(random.integers(1, 5, 6)), device=device)
    n, spans = int(offsets[-1]), offsets.unfold(0, 2, 1)
    shapes = (VOCABULARY, 1 + 99 * seed), (n, 3), (n, 3 if seed % 2 else 1, 4)
    vectors, *rows = (torch.randn(s).to(device).requires_grad_() for s in shapes)
    tokens = torch.randint(VOCABULARY, (n,), device=device)
    results = (
        [each.span_sums(vectors, tokens, spans), *each.softmax_means(*rows, offsets)]
        for each in (kernels, reference)
    )
    assert_same_with_gradients(*results, [vectors, *rows])


@pytest.mark.parametrize("classes", [2, 7, 53, 130])
def test_fused_selective_attention_matches_the_reference(classes):
    (kernels, device), random = kernels_named("gpu"), np.random.default_rng(classes)
    torch.manual_seed(classes)
    offsets = torch.tensor(offsets_of(random.integers(1, 5, 4)), device=device)
    attention, logits = (5 * torch.randn(2, int(offsets[-1]), classes)).to(device)
    rows = attention.requires_grad_(), logits.requires_grad_()
    expected = reference.own_query_scores(*rows, offsets)
    assert_same_with_gradients([kernels.own_query_scores(*rows, offsets)], [expected], rows)


def test_tritons_kernels_compile_for_an_h100(tmp_path, pytestconfig):
    pytest.importorskip("triton")
    env = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = pytestconfig.rootpath / "tests" / "compile_kernels.py"
    subprocess.run([sys.executable, script], env=env, check=True)
    assert len(list(tmp_path.glob("*/*.cubin"))) == 9


def test_each_bank_pools_up_to_its_entity_and_after_it_whichever_comes_first():
    network = tiny_model("ht-att", filters=1, word_dim=1).network
    for bank in network.fine_encoder["text"].children():
        bank.weight.data.zero_()[0, 1, 0] = 1  # The filter reads the centre word.
    vectors = torch.tensor([[1.0], [2], [3], [4], [5]])
    tail_then_head = Instances(
        np.arange(5), np.array([0, 5]), np.array([0]), np.array([[2, 4, 0, 1]])
    )
    encoded = network.fine_encoder(Inputs.of(vectors, tail_then_head), network.positions)
    assert encoded.tolist() == [[4, 5, 1, 5]]
