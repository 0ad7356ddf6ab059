"""Learning from a teacher model: its scores on the training bags, and on unlabelled sentences."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.lake.tables import Lake
from relpipe.models.batch import Bags, concatenate
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.progress import Progress
from relpipe.training.examples import Examples, featurised
from relpipe.training.unlabelled import choose_unlabelled

_SENTENCES_AT_ONCE = 1024


@dataclass
class Teaching:
    teacher: Model
    student: Model

    def __post_init__(self) -> None:
        if self.teacher.card.relations != self.student.card.relations:
            raise UserError(
                f"model.teacher: {self.teacher.card.model_id} was trained on other relations"
            )

    def softened(self, bags: Bags, batch: pa.RecordBatch) -> Bags:
        """Return the bags with their labels mixed with the teacher's scores."""
        weight = self.student.card.settings.teacher_weight
        if weight == 0:
            return bags
        scores = self.teacher.score(featurised(batch, self.teacher.featuriser, [])).clip(min=0)
        return bags._replace(labels=(1 - weight) * bags.labels + weight * scores)

    def with_unlabelled(
        self, labelled: Bags, examples: Examples, config: Config, progress: Progress
    ) -> Bags:
        """Shuffle in sentences from `model.unlabelled`, labelled by the teacher."""
        progress.step("Choosing unlabelled sentences")
        texts, spans = choose_unlabelled(examples, labelled, self.student, config)
        progress.step(f"Labelling {len(texts):,} sentences with the teacher")
        parts = [labelled]
        for text in _in_parts(texts, spans):
            n, labels = len(text.texts), self._labels(text, examples.lake)
            instances = self.student.featuriser(text)
            parts.append(Bags(instances, np.arange(n + 1), labels, np.ones(n, np.int64)))
            progress.advance((len(parts) - 1) * _SENTENCES_AT_ONCE, len(texts))
        joined = concatenate(parts)
        return joined.take(np.random.default_rng(config.seed).permutation(len(joined.labels)))

    def _labels(self, text: MarkedText, lake: Lake) -> np.ndarray:
        """Return the teacher's probabilities. The teacher is slow, so the lake caches them."""
        asked = hashlib.sha256("\0".join(text.texts).encode() + text.spans.tobytes()).hexdigest()
        name = f"cache/{self.teacher.card.model_id}/{asked[:32]}"
        if (kept := lake.store.read(name)) is None:
            kept = self.teacher.classify(self.teacher.featuriser(text))[:, 1:].tobytes()
            lake.store.write(name, kept)
        return np.frombuffer(kept, np.float32).reshape(len(text.texts), -1)


def _in_parts(texts: list[str], spans: np.ndarray) -> Iterator[MarkedText]:
    for first in range(0, len(texts), _SENTENCES_AT_ONCE):
        some = slice(first, first + _SENTENCES_AT_ONCE)
        yield MarkedText(texts[some], np.arange(len(texts[some])), spans[some])
