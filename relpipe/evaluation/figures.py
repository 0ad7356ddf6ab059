"""The metrics of one model on a held-out split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from relpipe.errors import UserError
from relpipe.evaluation.explanation import explain_bags
from relpipe.evaluation.held_out import HeldOut, Truth
from relpipe.evaluation.names_baseline import names_only, train_names_baseline
from relpipe.evaluation.outcome import Explanation
from relpipe.metrics import baselines
from relpipe.metrics.intervals import interval, resampled
from relpipe.metrics.ranking import Ranking
from relpipe.models.batch import Bags
from relpipe.models.model import Model


@dataclass
class Evaluation:
    model: Model
    held_out: HeldOut

    @cached_property
    def scores(self) -> np.ndarray:
        return self.held_out.scores(self.model)

    @cached_property
    def ranking(self) -> Ranking:
        return self.held_out.ranking(self.scores)

    @cached_property
    def resampled_aucs(self) -> np.ndarray:
        return np.array(
            [draw.auc() for draw in resampled(self.ranking, self.held_out.truth.labels.sum(1))]
        )

    def data(self) -> dict[str, Any]:
        return {
            "split": self.held_out.split,
            "pairs": len(self.held_out.truth.pairs),
            "facts": int(self.held_out.truth.labels.sum()),
            "pairs_left_out_as_trained_on": self.held_out.n_trained_on,
        }

    def n_positive(self) -> int:
        return int(self.held_out.truth.labels.any(1).sum())

    def quality(self) -> float:
        return self.ranking.auc()

    def details(self, gate_cost: bool) -> dict[str, Any]:
        ungated = {"auc_without_gate": self.auc_without_gate()} if gate_cost else {}
        return self.gate() | ungated | self.reading() | {"relations": self.per_relation()}

    def answer_lines(self) -> Iterator[str]:
        raise UserError("--answers is for a dataset of sentences; for bags use --predictions")

    def explanation(self) -> Explanation:
        return explain_bags(self.model, self.held_out, self.ranking)

    def headline(self) -> dict[str, Any]:
        """Return the metrics that the SHTCNN paper reports, with confidence intervals."""
        return {
            "model_id": self.model.card.model_id,
            "preset": self.model.card.preset,
            "auc": self.ranking.auc(),
            "auc_interval": interval(self.resampled_aucs),
            "best_f1": self.ranking.best_f1(),
            "precision_at": {
                "one": self._precision_at(self._from_a_few_sentences(1)),
                "two": self._precision_at(self._from_a_few_sentences(2)),
                "all": self._precision_at(self.scores),
            },
        }

    def reading(self) -> dict[str, Any]:
        """Return ablations and baselines that show whether the model relies on the text."""
        held_out, truth = self.held_out, self.held_out.truth
        train = Truth.read(held_out.examples, "train", held_out.relations)
        by_count = baselines.co_occurrence(train.n_sentences, train.labels, truth.n_sentences)
        return {
            "auc_names_hidden": held_out.ranking(
                held_out.scores(self.model, hide_names=True)
            ).auc(),
            "auc_new_sentences": held_out.ranking(
                self.scores, held_out.has_only_new_sentences
            ).auc(),
            "pairs_with_new_sentences": int(held_out.has_only_new_sentences.sum()),
            "auc_names_only_baseline": self._auc_from_names(),
            "auc_co_occurrence_baseline": held_out.ranking(by_count).auc(),
        }

    def gate(self) -> dict[str, float]:
        passed, is_positive = (self.scores >= 0).any(1), self.held_out.truth.labels.any(1)
        return {
            "gate_passed": float(passed.mean()),
            "gate_recall": float(passed[is_positive].mean()),
        }

    def auc_without_gate(self) -> float:
        open_gate = replace(
            self.model, card=self.model.card.model_copy(update={"gate_threshold": 0})
        )
        return self.held_out.ranking(self.held_out.scores(open_gate)).auc()

    def per_relation(self) -> dict[str, dict[str, float]]:
        labels, figures = self.held_out.truth.labels, {}
        for column, relation in enumerate(self.held_out.relations):
            ranking = Ranking.of(self.scores[:, [column]], labels[:, [column]])
            figures[relation] = {
                "facts": ranking.n_facts,
                "auc": ranking.auc(),
                "best_f1": ranking.best_f1(),
            }
        return figures

    def predictions(self) -> Iterator[dict[str, Any]]:
        pairs, relations = self.held_out.truth.pairs.tolist(), self.held_out.relations
        for pair, relation, score in zip(
            *(array.tolist() for array in self.ranking[:3]), strict=True
        ):
            head_id, tail_id = pairs[pair]
            yield {
                "head_id": head_id,
                "tail_id": tail_id,
                "relation": relations[relation],
                "score": score,
            }

    def _auc_from_names(self) -> float | None:
        if self.model.card.settings.tokens == "lexical":  # These models have no word vectors.
            return None
        baseline = train_names_baseline(self.held_out.examples, self.model)
        return self.held_out.ranking(self.held_out.scores(baseline, change=names_only)).auc()

    def _from_a_few_sentences(self, limit: int) -> np.ndarray:
        """Score each bag that has several sentences, using at most `limit` of them."""
        random = np.random.default_rng(limit)

        def cut_down(bags: Bags) -> Bags:
            n_sentences = np.minimum(bags.n_sentences, limit)
            return bags.take_sentences(limit, random)._replace(n_sentences=n_sentences)

        return self.held_out.scores(self.model, change=cut_down, min_sentences=2)

    def _precision_at(self, scores: np.ndarray) -> dict[str, Any]:
        """Return P@N over the pairs that have several sentences, as Lin et al. 2016 do."""
        truth = self.held_out.truth
        ranking = self.held_out.ranking(scores, truth.n_sentences > 1)
        draws = resampled(ranking.top(10_000), truth.labels[truth.n_sentences > 1].sum(1))
        means = np.array([draw.precision_at()["mean"] for draw in draws])
        return ranking.precision_at() | {"mean_interval": interval(means)}
