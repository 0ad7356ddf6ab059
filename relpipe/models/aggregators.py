"""Aggregators turn a bag's sentence vectors into relation scores.

Each has three steps: `statistics` per sentence, `merge` per bag, and `finish`. Merging is
associative, so a bag's sentences can be scored on any executor and in any order, and only a few
numbers per sentence need to be shuffled.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.kernels import kernels_for
from relpipe.models.kernels.reference import group_max, own_classes
from relpipe.models.tensors import Targets


class Statistics(NamedTuple):
    """Partial results, with one row per instance or per merged group of instances."""

    attention: Tensor  # [rows, queries] log of the unnormalised weight
    values: Tensor  # [rows, queries or 1, outputs] the values to average

    def packed(self) -> Tensor:
        return torch.cat([self.attention, self.values.flatten(1)], dim=1)


def merge(rows: Statistics, offsets: Tensor) -> Statistics:
    """Merge each group of rows, delimited by `offsets`, into its softmax-weighted mean."""
    return Statistics(*kernels_for(offsets.device).softmax_means(*rows, offsets))


def _cross_entropy(log_probabilities: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy summed over each bag's labels. Class 0 is NA."""
    holds = labels >= 0.5
    return -(log_probabilities * torch.cat([~holds.any(1, keepdim=True), holds], dim=1)).sum(1)


class Aggregator(nn.Module):
    queries: int
    outputs: int

    def statistics(self, encoded: Tensor) -> Statistics:
        raise NotImplementedError

    def merge(self, rows: Statistics, offsets: Tensor) -> Statistics:
        return merge(rows, offsets)

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        """Return probabilities, [bags, relations]. NA has no column."""
        raise NotImplementedError

    def of_bags(self, rows: Statistics, offsets: Tensor, n_sentences: Tensor) -> Tensor:
        """`merge` and `finish` in one, for bags whose rows are all at hand."""
        return self.finish(self.merge(rows, offsets), n_sentences)

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        """Return the loss of each bag, [bags]."""
        raise NotImplementedError

    def unpack(self, packed: Tensor) -> Statistics:
        values = packed[:, self.queries :].unflatten(1, (-1, self.outputs))
        return Statistics(packed[:, : self.queries], values)


class Mean(Aggregator):
    """The unweighted mean of the sentences, then a softmax over NA and the relations."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries, self.outputs = 1, n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)

    def statistics(self, encoded: Tensor) -> Statistics:
        return Statistics(encoded.new_zeros(len(encoded), 1), self.classifier(encoded)[:, None])

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return bags.values[:, 0].softmax(1)[:, 1:]

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        logits = merge(rows, targets.offsets).values[:, 0]
        return _cross_entropy(logits.log_softmax(1), targets.labels)


class SelectiveAttention(Aggregator):
    """Lin et al. 2016: each class attends over the sentences with its own query vector."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries = self.outputs = n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)
        self.diagonal = nn.Parameter(torch.ones(dim))

    def statistics(self, encoded: Tensor) -> Statistics:
        weight = self.classifier.weight  # Its rows also serve as the attention queries.
        attention, logits = F.linear(encoded, torch.cat([weight * self.diagonal, weight])).chunk(
            2, 1
        )
        return Statistics(attention, (logits + self.classifier.bias)[:, None])

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return own_classes(bags.values)[:, 1:].exp()

    def of_bags(self, rows: Statistics, offsets: Tensor, n_sentences: Tensor) -> Tensor:
        return self._log_probabilities(rows, offsets)[:, 1:].exp()

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        return _cross_entropy(self._log_probabilities(rows, targets.offsets), targets.labels)

    def _log_probabilities(self, rows: Statistics, offsets: Tensor) -> Tensor:
        kernels = kernels_for(offsets.device)
        return kernels.own_query_scores(rows.attention, rows.values[:, 0], offsets)


class BestSentence(Aggregator):
    """Zeng et al. 2015: for each class, a bag gets the score of its best sentence."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries, self.outputs = 0, n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)

    def statistics(self, encoded: Tensor) -> Statistics:
        return Statistics(encoded[:, :0], self.classifier(encoded).log_softmax(1)[:, None])

    def merge(self, rows: Statistics, offsets: Tensor) -> Statistics:
        best = group_max(rows.values, offsets)
        return Statistics(best[:, 0, :0], best)

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return bags.values[:, 0, 1:].exp()

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        return _cross_entropy(self.merge(rows, targets.offsets).values[:, 0], targets.labels)


class AtLeastOne(BestSentence):
    """Hoffmann et al. 2011: a relation holds if and only if some sentence states it."""

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        best = self.merge(rows, targets.offsets).values[:, 0, 1:].clamp(max=-1e-6)
        return -(targets.labels * best + (1 - targets.labels) * (-best.expm1()).log()).sum(1)


class TwoLevel(AtLeastOne):
    """Surdeanu et al. 2012: a second classifier reads the best sentence score of every relation."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__(dim, n_relations)
        self.correction = nn.Linear(n_relations, n_relations)
        for parameter in self.correction.parameters():
            nn.init.zeros_(parameter)

    def logits(self, bags: Statistics) -> Tensor:
        stated = bags.values[:, 0, 1:].exp()
        return stated.logit(1e-6) + self.correction(stated)

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return self.logits(bags).sigmoid()

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        logits = self.logits(self.merge(rows, targets.offsets))
        top = F.binary_cross_entropy_with_logits(logits, targets.labels, reduction="none").sum(1)
        return super().loss(rows, targets) + top


class SigmoidAttention(Aggregator):
    """A separate attention and sigmoid per relation, so a pair can hold several relations."""

    def __init__(self, dim: int, n_relations: int, uses_bag_size: bool = True) -> None:
        super().__init__()
        self.queries, self.outputs = n_relations, 1
        self.project = nn.Linear(dim, 2 * n_relations)
        self.per_log_size = nn.Parameter(torch.zeros(n_relations)) if uses_bag_size else None
        # Start with a low bias, or the first steps are spent learning that relations are rare.
        nn.init.constant_(self.project.bias, -torch.tensor(float(n_relations)).log().item())

    def statistics(self, encoded: Tensor) -> Statistics:
        attention, logits = self.project(encoded).chunk(2, dim=1)
        return Statistics(attention, logits[:, :, None])

    def logits(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        if self.per_log_size is None:
            return bags.values[:, :, 0]
        return bags.values[:, :, 0] + n_sentences.float().log()[:, None] * self.per_log_size

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return self.logits(bags, n_sentences).sigmoid()

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        logits = self.logits(merge(rows, targets.offsets), targets.n_sentences)
        return F.binary_cross_entropy_with_logits(logits, targets.labels, reduction="none").sum(1)


AGGREGATORS = {
    "attention": SelectiveAttention,
    "mean": Mean,
    "one": BestSentence,
    "or": AtLeastOne,
    "two-level": TwoLevel,
    "sigmoid": SigmoidAttention,
}
