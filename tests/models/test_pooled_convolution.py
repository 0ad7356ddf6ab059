import numpy as np
import pytest
import torch
from support import VOCABULARY, random_instances, tiny_model

from relpipe.models.batch import Instances
from relpipe.models.inputs import Inputs
from relpipe.models.pooled_convolution import pooled_convolution, reference

MAX_DISTANCE = 4


def naive(inputs, positions, weight, cuts):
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
        outputs = torch.conv1d(torch.stack(rows).T, weight.transpose(1, 2), padding=window - 1)
        pieces = outputs.tensor_split(cuts[i].tolist(), dim=1)
        pooled.append(
            torch.stack([p.amax(1) if p.numel() else torch.zeros(len(p)) for p in pieces])
        )
    return torch.stack(pooled)


@pytest.mark.parametrize("implementation", [pooled_convolution, reference])
@pytest.mark.parametrize("seed", range(20))
def test_values_and_gradients_match_conv1d(implementation, seed):
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    instances = random_instances(random, int(random.integers(1, 12)))
    window, n_filters = int(random.integers(1, 6)), int(random.integers(1, 40))
    shapes = (VOCABULARY, 7), (2, 2 * MAX_DISTANCE + 1, 3), (n_filters, window, 13)
    vectors, positions, weight = parameters = [
        torch.randn(shape, requires_grad=True) for shape in shapes
    ]
    inputs = Inputs.of(vectors, instances)
    cuts = (inputs.spans[:, 1::2] + window // 2).sort(1).values[:, : 1 + seed % 2]

    actual, expected = (
        compute(inputs, positions, weight, cuts) for compute in (implementation, naive)
    )
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    upstream = torch.randn_like(expected).relu()
    gradients = [torch.autograd.grad(result, parameters, upstream) for result in (actual, expected)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(implementation(inputs, positions, weight, cuts), actual)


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
