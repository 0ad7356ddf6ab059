"""A sentence model's answers on a held-out split of labelled sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from relpipe.errors import UserError
from relpipe.evaluation.explanation import CASES, best_trigrams, select_rows, sentence_case
from relpipe.evaluation.outcome import Case, Explanation
from relpipe.metrics.classification import official_score
from relpipe.models.attribution import contributions
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.training.examples import Examples, marked_text


@dataclass
class Answers:
    """A model's predictions and the true labels, sorted by sentence id."""

    model: Model
    split: str
    ids: list[str]
    text: MarkedText
    truth: list[str]
    probabilities: np.ndarray  # [sentences, classes]

    @classmethod
    def of(cls, model: Model, examples: Examples, split: str) -> Answers:
        rows: list[tuple[Any, ...]] = []
        for batch in examples.batches(split):
            text = marked_text(batch)
            labels = ((found or [model.card.na_label])[0] for found in batch["labels"].to_pylist())
            probabilities = model.classify(model.featuriser(text))
            columns = batch["id"].to_pylist(), text.texts, text.spans, labels, probabilities
            rows += zip(*columns, strict=True)
        if not rows:
            raise UserError(f"the {split} split has no sentences; choose another with --split")
        rows.sort(key=lambda row: (len(row[0]), row[0]))  # so that 9 comes before 10
        ids, texts, spans, truth, scores = map(list, zip(*rows, strict=True))
        text = MarkedText(texts, np.arange(len(texts)), np.array(spans))
        return cls(model, split, ids, text, truth, np.array(scores))

    @property
    def given(self) -> list[str]:
        classes = self.model.card.classes
        return [classes[number] for number in self.probabilities.argmax(1)]

    def data(self) -> dict[str, Any]:
        return {"split": self.split}

    def n_positive(self) -> int:
        return sum(label != self.model.card.na_label for label in self.truth)

    def quality(self) -> float:
        return self.headline()["macro_f1"]

    def details(self, gate_cost: bool) -> dict[str, Any]:
        return {}

    def answer_lines(self) -> Iterator[str]:
        return map("{}\t{}".format, self.ids, self.given, strict=True)

    def headline(self) -> dict[str, Any]:
        card = self.model.card
        about = {"model_id": card.model_id, "preset": card.preset, "sentences": len(self.ids)}
        return about | official_score(self.truth, self.given, card.na_label)

    def predictions(self) -> Iterator[dict[str, Any]]:
        scores = self.probabilities.max(1).tolist()
        for row in zip(self.ids, self.given, scores, strict=True):
            yield dict(zip(("id", "relation", "score"), row, strict=True))

    def explanation(self) -> Explanation:
        model, given, truth = self.model, np.array(self.given), np.array(self.truth)
        column, score = self.probabilities.argmax(1) - 1, self.probabilities.max(1)
        by_score = np.argsort(-score, kind="stable")
        right = by_score[((given == truth) & (column >= 0))[by_score]]
        one_of_each = right[np.sort(np.unique(given[right], return_index=True)[1])]

        def error(row: int) -> Case:
            relation = column[row] if column[row] >= 0 else self.probabilities[row, 1:].argmax()
            (words,) = contributions(model, select_rows(self.text, [row]), np.array([relation]))
            title = (
                f"{given[row]}  {score[row]:.2f}, but labelled {truth[row]}  (id {self.ids[row]})"
            )
            return Case(title, [("", words)])

        return Explanation(
            [sentence_case(model, select_rows(self.text, [row])) for row in one_of_each[:CASES]],
            best_trigrams(model, select_rows(self.text, right), column[right]),
            [error(row) for row in by_score[(given != truth)[by_score]][:CASES]],
        )
