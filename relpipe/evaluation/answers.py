"""A sentence model's answers on a held-out split of labelled sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from relpipe.errors import UserError
from relpipe.metrics.classification import official_score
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
    def of(cls, model: Model, examples: Examples, split: str) -> "Answers":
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

    def figures(self) -> dict[str, Any]:
        card = self.model.card
        about = {"model_id": card.model_id, "preset": card.preset, "sentences": len(self.ids)}
        return about | official_score(self.truth, self.given, card.na_label)

    def predictions(self) -> Iterator[dict[str, Any]]:
        scores = self.probabilities.max(1).tolist()
        for row in zip(self.ids, self.given, scores, strict=True):
            yield dict(zip(("id", "relation", "score"), row, strict=True))
