"""Finding examples where the KB gives none: for a relation that has only a phrase, or new entities.

The checker first reads sentences whose words are like the phrase's. Then, in rounds, a scout learns
from the verdicts so far, and chooses what the checker reads next.
"""

import re
from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from torch.nn import functional as F

from relpipe.checker.questions import Ask, question
from relpipe.facts.reading import HARDLY, SURELY
from relpipe.models.batch import REFUTED, Bags
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.ragged import ranges
from relpipe.text.common_words import COMMON_WORDS
from relpipe.training.pool import Pool

_ROUNDS = 4
_MOST_IN_A_ROUND = 400  # questions on one relation
_THIN_WEIGHT = 4  # A thin relation gets this many times another's questions.
_SAME_WORDS = 5  # The most sentences in a round with the same words between the entities.
_LONGEST_GAP = 10  # tokens between the entities of a first question
_WORTH_READING, _CLEARLY_NOT = 0.05, 0.2  # a scout's scores
_UNREAD_BAGS = 20_000  # Nearly all of a corpus's instances state nothing, so these serve as NA.
_LEAST_POSITIVES, _MOST_COPIES = 400, 10  # A relation with fewer has its examples repeated.


class Finds(NamedTuple):
    bags: Bags  # to train on, with the KB's
    pairs: pa.Table
    n_confirmed: dict[str, int]


class Prospector:
    def __init__(self, pool: Pool, model: Model, names: Mapping[str, str], ask: Ask) -> None:
        self.pool, self.model, self.names, self.ask = pool, model, names, ask
        self.random, self.verdicts = np.random.default_rng(0), dict[tuple[int, int], float]()
        spans, first = pool.instances.spans, pool.instances.offsets[pool.instances.sentence]
        self.gaps = first + spans[:, 1::2].min(1), first + spans[:, 0::2].max(1)

    def finds(
        self,
        phrases: Mapping[str, str],
        thin: Set[str],
        scout: Model,
        trained: Callable[[Bags], Model],
        budget: int,
    ) -> Finds:
        """`scout` knows little of the `thin` relations. `trained` teaches one some more bags."""
        relations = self.model.card.relations
        shares = {name: _THIN_WEIGHT if name in thin else 1 for name in phrases}
        n_rounds = _ROUNDS if thin else _ROUNDS // 2
        for number in range(n_rounds):
            scores = self._scores(scout)
            chosen = []
            for name, share in shares.items():
                column = relations.index(name)
                n = min(_MOST_IN_A_ROUND, budget * share // (n_rounds * sum(shares.values())))
                own = scores[:, column]
                if name in thin and (number == 0 or not self._n_confirmed()[column]):
                    own = np.maximum(own, self._likeness(phrases[name]))
                chosen += [(row, column) for row in self._chosen(own, column, n)]
            self._read(chosen, phrases)
            if number < n_rounds - 1:
                scout = trained(self._bags(scores)[1])
        rows, bags = self._bags(scores)
        confirmed = dict(zip(relations, self._n_confirmed().tolist(), strict=True))
        return Finds(bags, self.pool.pairs.take(rows), {name: confirmed[name] for name in phrases})

    def _scores(self, scout: Model) -> np.ndarray:
        instances = self.pool.instances
        return np.concatenate(
            [scout.sentence_scores(instances.part(rows)) for rows in instances.batches(1 << 20)]
        )

    def _likeness(self, phrase: str) -> np.ndarray:
        """From 0 to 1: how like the phrase's words are those between each instance's entities."""
        words = re.sub(r"\{(head|tail)\}", " ", phrase.lower())
        telling = " ".join(word for word in re.findall(r"\w+", words) if word not in COMMON_WORDS)
        marked = MarkedText([telling or words], np.zeros(1, int), np.zeros((1, 4), int))
        vectors = F.normalize(self.model.words.float(), dim=1)
        of_word = (vectors @ vectors[self.model.featuriser(marked).tokens].T).amax(1).numpy()
        sizes = self.gaps[1] - self.gaps[0]
        near = np.flatnonzero((sizes > 0) & (sizes <= _LONGEST_GAP))
        tokens, offsets = ranges(self.gaps[0][near], self.gaps[1][near])
        likeness = np.zeros(len(sizes))
        likeness[near] = np.maximum.reduceat(
            of_word[self.pool.instances.tokens[tokens]], offsets[:-1]
        )
        return likeness.clip(0) ** 3 / (1 + sizes.clip(0) / 4)

    def _chosen(self, scores: np.ndarray, column: int, n: int) -> list[int]:
        """Draw unread rows, favouring high scores and varied wording."""
        rows = np.flatnonzero(scores >= _WORTH_READING)
        keys = 2 * np.log(scores[rows]) + self.random.gumbel(size=len(rows))
        uses, chosen = dict[tuple[bool, bytes], int](), list[int]()
        for row in rows[np.argsort(-keys)].tolist():
            if len(chosen) == n:
                break
            spans, between = self.pool.text.spans[row], slice(self.gaps[0][row], self.gaps[1][row])
            wording = spans[0] < spans[2], self.pool.instances.tokens[between].tobytes()
            if (row, column) not in self.verdicts and uses.get(wording, 0) < _SAME_WORDS:
                uses[wording] = uses.get(wording, 0) + 1
                chosen.append(row)
        return chosen

    def _read(self, chosen: list[tuple[int, int]], phrases: Mapping[str, str]) -> None:
        text, asked = self.pool.text, []
        pairs = self.pool.pairs.take(pa.array([row for row, _ in chosen], pa.int64())).to_pylist()
        for (row, column), pair in zip(chosen, pairs, strict=True):
            names = [self.names.get(end) for end in pair.values()]
            phrase = phrases[self.model.card.relations[column]]
            asked.append(
                question(text.texts[text.sentence[row]], text.spans[row].tolist(), names, phrase)
            )
        self.verdicts.update(zip(chosen, self.ask(asked).tolist(), strict=True))

    def _n_confirmed(self) -> np.ndarray:
        columns = [column for (_, column), verdict in self.verdicts.items() if verdict >= SURELY]
        return np.bincount(np.array(columns, int), minlength=len(self.model.card.relations))

    def _bags(self, scores: np.ndarray) -> tuple[np.ndarray, Bags]:
        """The rows and bags of the clear verdicts, and of random instances with low `scores`."""
        clear = [
            (*place, p >= SURELY) for place, p in self.verdicts.items() if not HARDLY < p < SURELY
        ]
        row, column, holds = np.array(clear, int).reshape(-1, 3).T
        place, read = pd.factorize(row)
        labels = np.zeros((len(read), scores.shape[1]), np.float32)
        labels[place, column] = np.where(holds, 1, REFUTED)
        wanted = (_LEAST_POSITIVES // self._n_confirmed().clip(1)).clip(1, _MOST_COPIES)
        copies = np.where(labels == 1, wanted, 1).max(1)
        is_idle = scores.max(1) < _CLEARLY_NOT
        is_idle[read] &= labels.max(1) < 1
        unread = np.setdiff1d(np.flatnonzero(is_idle), read)
        unread = self.random.permutation(unread)[:_UNREAD_BAGS]
        rows = np.r_[read.repeat(copies), unread]
        labels = np.pad(labels.repeat(copies, 0), [(0, len(unread)), (0, 0)])
        return np.r_[read, unread], self.pool.bags(rows, labels, is_idle, self.random)
