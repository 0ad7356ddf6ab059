"""The 8-bit forward pass, against transformers' own in single precision."""

import pytest
import torch
import transformers

from relpipe.models.deberta import Deberta, is_deberta_v3
from relpipe.models.int8 import Int8Linear, multiplies_int8

needs_int8 = pytest.mark.skipif(
    not multiplies_int8(torch.device("cpu")), reason="needs a CPU with AVX2"
)


def config(**changes):
    settings = {
        "vocab_size": 50,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "initializer_range": 0.15,  # Large enough that attention is uneven.
        "relative_attention": True,
        "position_buckets": 16,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
    }
    return transformers.DebertaV2Config(**settings | changes)


@needs_int8
def test_a_product_keeps_its_small_inputs_beside_a_huge_one():
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(256, 32).requires_grad_(False), torch.randn(200, 256)
    rows[:, 3] *= 200
    layer.weight[:, 3] /= 200
    exact = layer(rows[100:])
    assert (Int8Linear([layer], rows[:100])(rows[100:]) - exact).norm() < 0.03 * exact.norm()


@needs_int8
def test_logits_are_those_of_transformers_whatever_shares_the_batch():
    torch.manual_seed(0)
    network = transformers.DebertaV2ForSequenceClassification(config()).eval()
    tokens = [torch.randint(1, 50, [n]).tolist() for n in (1, 5, 5, 5, 12, 7, 40, 40, 512)]
    with torch.inference_mode():
        exact = torch.cat([network(torch.tensor([each])).logits for each in tokens])
    quick = Deberta(network, [torch.randint(1, 50, [60]).tolist()])
    together = quick(tokens)
    assert (together - exact).norm() < 0.08 * (exact - exact.mean(0)).norm()
    assert torch.allclose(together, torch.cat([quick([each]) for each in tokens]), atol=0.02)


@pytest.mark.parametrize(
    "changes", [{"conv_kernel_size": 3}, {"share_att_key": False}, {"intermediate_size": 100}]
)
def test_other_architectures_are_left_to_transformers(changes):
    assert is_deberta_v3(config())
    assert not is_deberta_v3(config(**changes))
    assert not is_deberta_v3(transformers.BertConfig())
