"""Score a few sentences in this process, without Spark."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from relpipe.facts.traits import Fact, Traits
from relpipe.models.batch import Bags
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.ragged import offsets_of

Pair = tuple[str, str]


class Finding(NamedTuple):
    """A fact with one of its sentences."""

    fact: Fact
    score: float
    weight: float
    sentence: str
    spans: list[int]

    def canonical(self, traits: Traits) -> Finding:
        fact = traits.canonical(self.fact)
        return (
            self
            if fact == self.fact
            else self._replace(fact=fact, spans=self.spans[2:] + self.spans[:2])
        )

    def words(self) -> list[str]:
        """Return the head and the tail as the sentence writes them."""
        return [self.sentence[self.spans[at] : self.spans[at + 1]] for at in (0, 2)]


class Scored:
    """A model's scores for some instances, grouped into bags by their pairs of entity ids."""

    def __init__(self, model: Model, text: MarkedText, pairs: Sequence[Pair]) -> None:
        by_pair = defaultdict[Pair, dict[str, int]](dict)
        for row, pair in enumerate(pairs):
            by_pair[pair].setdefault(text.texts[text.sentence[row]], row)  # Copies count once.
        order = np.array([row for found in by_pair.values() for row in found.values()], np.int64)
        self.model, self.pairs = model, list(by_pair)
        self._text = MarkedText(text.texts, text.sentence[order], text.spans[order])
        sizes = np.array([len(found) for found in by_pair.values()])
        instances = model.featuriser(self._text).take(np.arange(len(order)))
        self._bags = Bags(instances, offsets_of(sizes), np.zeros((len(sizes), 0)), sizes)
        self.gate = model.gate(self._bags)

    def findings(self, least_score: float, per_fact: int, gated: bool = True) -> Iterator[Finding]:
        model, bags, relations = self.model, self._bags, self.model.card.fact_relations
        passed = self.gate[:, None] >= model.card.gate_threshold * gated
        if not passed.any():
            return
        statistics = model.statistics("fine", bags.instances)
        scores = model.card.combined(model.finished("fine", statistics, bags), self.gate)
        own = model.finished("fine", statistics).round(4)
        cases = [
            (pair, column, bags.offsets[pair] + place)
            for pair, column in np.argwhere((scores >= least_score) & passed)
            if column in relations
            for place in np.argsort(
                -own[slice(*bags.offsets[pair : pair + 2]), column], kind="stable"
            )[:per_fact]
        ]
        if not cases:
            return
        _, columns, rows = np.array(cases).T
        texts = [self._text.texts[sentence] for sentence in self._text.sentence[rows]]
        cited = MarkedText(texts, np.arange(len(rows)), self._text.spans[rows])
        weights = model.evidence_weights(cited, columns, own[rows, columns])
        for n, (pair, column, _) in enumerate(cases):
            head, tail = self.pairs[pair]
            figures = round(float(scores[pair, column]), 6), round(float(weights[n]), 6)
            yield Finding(
                (head, relations[column], tail), *figures, texts[n], cited.spans[n].tolist()
            )
