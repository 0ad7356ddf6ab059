"""Held-out evaluation: rank every (pair, relation) by score, and compare with the KB."""

from typing import NamedTuple

import numpy as np

CUT_OFFS = (100, 200, 300)


class Ranking(NamedTuple):
    pair: np.ndarray  # [ranked] best first
    relation: np.ndarray  # [ranked]
    score: np.ndarray  # [ranked]
    correct: np.ndarray  # [ranked] bool
    n_facts: int  # including those that were never ranked

    @classmethod
    def of(cls, scores: np.ndarray, labels: np.ndarray) -> "Ranking":
        """Rank `scores` against `labels`, both [pairs, relations].

        Negative scores are left out, and ties keep the rows' order.
        """
        ranked = np.flatnonzero(scores >= 0)
        ranked = ranked[np.argsort(-scores.ravel()[ranked], kind="stable")]
        pair, relation = np.divmod(ranked, scores.shape[1])
        return cls(
            pair, relation, scores[pair, relation], labels[pair, relation], int(labels.sum())
        )

    def top(self, n: int) -> "Ranking":
        return Ranking(
            self.pair[:n], self.relation[:n], self.score[:n], self.correct[:n], self.n_facts
        )

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return precision and recall at each rank."""
        hits = np.cumsum(self.correct)
        return hits / np.arange(1, len(hits) + 1), hits / max(1, self.n_facts)

    def auc(self) -> float:
        """The area under the precision-recall curve, by trapezoids from its first point."""
        places = np.flatnonzero(self.correct)  # Recall changes only at these ranks.
        hits = np.arange(len(places))[places > 0]
        places = places[places > 0]
        return float(np.sum(hits / places + (hits + 1) / (places + 1)) / 2 / max(1, self.n_facts))

    def best_f1(self) -> float:
        hits = np.cumsum(self.correct)
        return float(np.max(2 * hits / (np.arange(1, len(hits) + 1) + self.n_facts), initial=0))

    def precision_at(self) -> dict[str, float]:
        """P@100, P@200, P@300 and their mean. Ranks past the end of the list count as wrong."""
        at = {str(n): float(self.correct[:n].sum() / n) for n in CUT_OFFS}
        return at | {"mean": float(np.mean(list(at.values())))}
