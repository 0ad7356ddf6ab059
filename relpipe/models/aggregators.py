"""From a bag's sentence vectors to its relation scores, in three steps: statistics, merge, finish.

Merging is associative, and its result can be merged again. So a bag's sentences can be scored
anywhere and in any order, and only a few numbers for each have to meet.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from relpipe.models.inputs import ranges


class Statistics(NamedTuple):
    """A row per instance, or per set of instances that has been merged."""

    attention: Tensor  # [rows, queries] log of the unnormalised weight
    values: Tensor  # [rows, queries or 1, outputs] what the weights average

    def packed(self) -> Tensor:
        return torch.cat([self.attention, self.values.flatten(1)], dim=1)


class Targets(NamedTuple):
    offsets: Tensor  # [bags + 1] into instances
    labels: Tensor  # [bags, relations] from 0 to 1; in between only with a teacher
    n_sentences: Tensor  # [bags]


def merge(rows: Statistics, offsets: Tensor) -> Statistics:
    """Softmax-weighted means over the stretches of rows that `offsets` marks."""
    group, n_groups = torch.repeat_interleave(offsets.diff()), len(offsets) - 1
    peak = _group_max(rows.attention.detach(), offsets)
    weights = (rows.attention - peak[group]).exp()
    total = weights.new_zeros(peak.shape).index_add_(0, group, weights)
    weighted = (weights / total[group])[:, :, None] * rows.values
    values = weighted.new_zeros(n_groups, *weighted.shape[1:]).index_add_(0, group, weighted)
    return Statistics(peak + total.log(), values)


def _group_max(rows: Tensor, offsets: Tensor) -> Tensor:
    return torch.segment_reduce(rows, "max", offsets=offsets, unsafe=True)


def _examples(labels: Tensor) -> tuple[Tensor, Tensor]:
    """A (bag, class) for each label, so that a pair with two is two examples. Class 0 is NA."""
    holds = labels >= 0.5
    bags, classes = torch.cat([~holds.any(1, keepdim=True), holds], dim=1).nonzero().T
    return bags, classes


class Aggregator(nn.Module):
    queries: int
    outputs: int

    def statistics(self, encoded: Tensor) -> Statistics:
        raise NotImplementedError

    def merge(self, rows: Statistics, offsets: Tensor) -> Statistics:
        return merge(rows, offsets)

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        """Probabilities, [bags, relations]. NA has no column."""
        raise NotImplementedError

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        """Summed over the bags."""
        raise NotImplementedError

    def unpack(self, packed: Tensor) -> Statistics:
        values = packed[:, self.queries :].unflatten(1, (-1, self.outputs))
        return Statistics(packed[:, : self.queries], values)


class Mean(Aggregator):
    """Every sentence counts alike, before a softmax over NA and the relations."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries, self.outputs = 1, n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)

    def statistics(self, encoded: Tensor) -> Statistics:
        return Statistics(encoded.new_zeros(len(encoded), 1), self.classifier(encoded)[:, None])

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return bags.values[:, 0].softmax(1)[:, 1:]

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        bags, classes = _examples(targets.labels)
        return F.cross_entropy(
            merge(rows, targets.offsets).values[bags, 0], classes, reduction="sum"
        )


class SelectiveAttention(Aggregator):
    """Lin et al. 2016: each class weighs the sentences with its own query."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries = self.outputs = n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)
        self.diagonal = nn.Parameter(torch.ones(dim))

    def statistics(self, encoded: Tensor) -> Statistics:
        weight = self.classifier.weight  # Its rows are also the queries.
        attention, logits = F.linear(encoded, torch.cat([weight * self.diagonal, weight])).chunk(
            2, 1
        )
        return Statistics(attention, (logits + self.classifier.bias)[:, None])

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        # No label is known, so each relation keeps the probability from its own query.
        probabilities = bags.values.softmax(2).expand(-1, self.queries, -1)
        return probabilities.diagonal(dim1=1, dim2=2)[:, 1:]

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        bags, classes = _examples(targets.labels)
        instances, example = ranges(targets.offsets[bags], targets.offsets[bags + 1])
        queried = Statistics(
            rows.attention[instances, classes[example], None], rows.values[instances]
        )
        merged = merge(queried, F.pad(targets.offsets.diff()[bags].cumsum(0), (1, 0)))
        return F.cross_entropy(merged.values[:, 0], classes, reduction="sum")


class BestSentence(Aggregator):
    """Zeng et al. 2015: for each class, the bag is its most confident sentence."""

    def __init__(self, dim: int, n_relations: int) -> None:
        super().__init__()
        self.queries, self.outputs = 0, n_relations + 1
        self.classifier = nn.Linear(dim, self.outputs)

    def statistics(self, encoded: Tensor) -> Statistics:
        return Statistics(encoded[:, :0], self.classifier(encoded).log_softmax(1)[:, None])

    def merge(self, rows: Statistics, offsets: Tensor) -> Statistics:
        best = _group_max(rows.values, offsets)
        return Statistics(best[:, 0, :0], best)

    def finish(self, bags: Statistics, n_sentences: Tensor) -> Tensor:
        return bags.values[:, 0, 1:].exp()

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        bags, classes = _examples(targets.labels)
        return -self.merge(rows, targets.offsets).values[bags, 0, classes].sum()


class AtLeastOne(BestSentence):
    """Hoffmann et al. 2011: a relation holds if and only if some sentence states it."""

    def loss(self, rows: Statistics, targets: Targets) -> Tensor:
        best = self.merge(rows, targets.offsets).values[:, 0, 1:].clamp(max=-1e-6)
        return -(targets.labels * best + (1 - targets.labels) * (-best.expm1()).log()).sum()


class TwoLevel(AtLeastOne):
    """Surdeanu et al. 2012: a classifier per relation decides from all that the sentences state."""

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
        top = F.binary_cross_entropy_with_logits(logits, targets.labels, reduction="sum")
        return super().loss(rows, targets) + top


class SigmoidAttention(Aggregator):
    """Each relation weighs the sentences and decides for itself, so a pair can hold several."""

    def __init__(self, dim: int, n_relations: int, uses_bag_size: bool = True) -> None:
        super().__init__()
        self.queries, self.outputs = n_relations, 1
        self.project = nn.Linear(dim, 2 * n_relations)
        self.per_log_size = nn.Parameter(torch.zeros(n_relations)) if uses_bag_size else None
        # Most relations are rare, and the first steps would go on learning only that.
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
        return F.binary_cross_entropy_with_logits(logits, targets.labels, reduction="sum")


AGGREGATORS = {
    "attention": SelectiveAttention,
    "mean": Mean,
    "one": BestSentence,
    "or": AtLeastOne,
    "two-level": TwoLevel,
    "sigmoid": SigmoidAttention,
}
