"""A model's predictions on a held-out split, optionally with names or sentences removed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.util import hash_array

from relpipe.errors import UserError
from relpipe.metrics.ranking import Ranking
from relpipe.models.batch import Bags
from relpipe.models.cores import across_cores
from relpipe.models.model import TURNED_AWAY, Model
from relpipe.training.examples import Examples, featurised, label_matrix

_PAIR = ["head_id", "tail_id"]


class Truth(NamedTuple):
    pairs: np.ndarray  # [bags, 2] entity ids
    labels: np.ndarray  # [bags, relations]
    n_sentences: np.ndarray  # [bags]

    @classmethod
    def read(cls, examples: Examples, split: str, relations: Sequence[str]) -> Truth:
        batches = list(examples.batches(split, [*_PAIR, "labels", "n_sentences"], 65536))
        if not batches:
            raise UserError(f"the {split} split has no bags; choose another with --split")
        table = pa.Table.from_batches(batches)
        labels = np.concatenate([label_matrix(batch["labels"], relations) for batch in batches])
        return cls(_pairs(table), labels, table["n_sentences"].to_numpy())


class HeldOut:
    """A split's bags, sorted by id, without any pair that one of the models was trained on.

    Such pairs exist only if the splits were changed after training.
    """

    def __init__(self, examples: Examples, split: str, trained_pairs: Sequence[Path]) -> None:
        self.examples, self.split = examples, split
        self.relations = sorted({*examples.relations("train"), *examples.relations(split)})
        stored = Truth.read(examples, split, self.relations)
        keys, is_trained = _unordered_keys(stored.pairs), np.zeros(len(stored.pairs), bool)
        for file in trained_pairs:
            for batch in pq.ParquetFile(file).iter_batches(1 << 20):
                is_trained |= np.isin(keys, _unordered_keys(_pairs(batch)))
        by_id = np.lexsort(stored.pairs.T[::-1])
        self._rows = by_id[~is_trained[by_id]]
        self.n_trained_on = len(by_id) - len(self._rows)
        self.truth = Truth(*(array[self._rows] for array in stored))
        if not self.truth.labels.any():
            raise UserError(f"the {split} split holds no fact to evaluate on")

    def scores(
        self,
        model: Model,
        hide_names: bool = False,
        change: Callable[[Bags], Bags] = lambda bags: bags,
        min_sentences: int = 1,
    ) -> np.ndarray:
        """Return scores, [bags, relations]. The model is given no labels."""

        def read() -> Iterator[tuple[np.ndarray, Bags | None]]:
            for batch in self.examples.batches(self.split):
                is_wanted = batch["n_sentences"].to_numpy() >= min_sentences
                bags = is_wanted.any() and featurised(
                    batch.filter(pa.array(is_wanted)), model.featuriser, [], hide_names
                )
                yield is_wanted, change(bags) if bags else None

        def score(batch: tuple[np.ndarray, Bags | None]) -> np.ndarray:
            is_wanted, bags = batch
            scores = np.full((len(is_wanted), len(model.card.relations)), TURNED_AWAY, np.float32)
            if bags:
                scores[is_wanted] = model.score(bags)
            return scores

        parts = list(across_cores(score, read()))
        scores = np.pad(
            np.concatenate(parts)[self._rows], ((0, 0), (0, 1)), constant_values=TURNED_AWAY
        )
        column = {relation: number for number, relation in enumerate(model.card.relations)}
        return scores[:, [column.get(relation, -1) for relation in self.relations]]

    def ranking(self, scores: np.ndarray, bags: np.ndarray | slice = slice(None)) -> Ranking:
        return Ranking.of(scores[bags], self.truth.labels[bags])

    @cached_property
    def has_only_new_sentences(self) -> np.ndarray:
        """For each bag, whether none of its sentences also appears in a training bag."""
        trained = np.concatenate([ids for ids, _ in self._sentence_ids("train")])
        ids, sizes = map(np.concatenate, zip(*self._sentence_ids(self.split), strict=True))
        return np.add.reduceat(np.isin(ids, trained), np.cumsum(sizes) - sizes)[self._rows] == 0

    def sentences(self, bags: Sequence[int]) -> dict[int, pa.RecordBatch]:
        """Return the stored row of each of `bags`, which should be few."""
        wanted, found, first = {int(self._rows[bag]): bag for bag in bags}, {}, 0
        for batch in self.examples.batches(self.split):
            for row in wanted.keys() & range(first, first + len(batch)):
                found[wanted[row]] = batch.take([row - first])
            first += len(batch)
        return found

    def _sentence_ids(self, split: str) -> list[tuple[np.ndarray, np.ndarray]]:
        columns = (batch["sentences"] for batch in self.examples.batches(split, ["sentences"]))
        return [
            (c.flatten().field("sentence_id").to_numpy(), c.value_lengths().to_numpy())
            for c in columns
        ]


def _pairs(rows: pa.Table | pa.RecordBatch) -> np.ndarray:
    return np.stack([rows[column].to_numpy(zero_copy_only=False) for column in _PAIR], axis=1)


def _unordered_keys(pairs: np.ndarray) -> np.ndarray:
    return hash_array(pairs.ravel()).reshape(-1, 2).sum(1)
