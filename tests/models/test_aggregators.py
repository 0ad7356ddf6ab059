import math

import pytest
import torch

from relpipe.models.aggregators import AGGREGATORS, SelectiveAttention
from relpipe.models.network import focal_loss
from relpipe.models.tensors import Targets


def test_selective_attention_follows_lin_et_al():
    torch.manual_seed(0)
    aggregator, sentences = SelectiveAttention(6, 3), torch.randn(4, 6)
    aggregator.diagonal.data.uniform_()

    def probabilities(query):
        weights = (sentences * aggregator.diagonal @ aggregator.classifier.weight[query]).softmax(0)
        return aggregator.classifier(weights @ sentences).softmax(0)

    rows, offsets, size = aggregator.statistics(sentences), torch.tensor([0, 4]), torch.tensor([4])
    scores = aggregator.finish(aggregator.merge(rows, offsets), size)[0]
    torch.testing.assert_close(scores, torch.stack([probabilities(r)[r] for r in (1, 2, 3)]))
    two_labels = aggregator.loss(rows, Targets(offsets, torch.tensor([[1.0, 0, 1]]), size, size))[0]
    torch.testing.assert_close(two_labels, -probabilities(1)[1].log() - probabilities(3)[3].log())
    na = aggregator.loss(rows, Targets(offsets, torch.zeros(1, 3), size, size))[0]
    torch.testing.assert_close(na, -probabilities(0)[0].log())


@pytest.mark.parametrize("name", AGGREGATORS)
def test_merging_in_parts_equals_merging_at_once(name):
    torch.manual_seed(0)
    aggregator = AGGREGATORS[name](6, 3)
    rows = aggregator.statistics(50 * torch.randn(9, 6))  # large enough to overflow a plain exp
    parts = aggregator.unpack(aggregator.merge(rows, torch.tensor([0, 1, 5, 9])).packed())
    at_once = aggregator.merge(rows, torch.tensor([0, 9]))
    torch.testing.assert_close(
        aggregator.merge(parts, torch.tensor([0, 3])), at_once, atol=1e-4, rtol=1e-4
    )


def test_focal_loss_by_hand():
    logits = torch.tensor([0.8, 0.8]).logit()
    expected = [-0.75 * 0.2**2 * math.log(0.8), -0.25 * 0.8**2 * math.log(0.2)]
    losses = focal_loss(logits, torch.tensor([1.0, 0.0]), 0.75, 2)
    assert losses.tolist() == pytest.approx(expected)
