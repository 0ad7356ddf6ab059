"""A sample of all the training corpus's instances, whether or not the KB knows their entities."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from relpipe.lake.query import query
from relpipe.lake.schemas import PAIR
from relpipe.models.batch import Bags, Instances
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.ragged import offsets_of, row_of_each_value
from relpipe.text.align import marked_pairs
from relpipe.training.examples import Examples, label_matrix

_MAX_SENTENCES = 400_000  # that are stored; about half of them have a pair
_MOST_OTHERS = 2  # A training step takes three sentences of a bag, and must have the first.
_COLUMNS = ["sentence_id", "text", "mentions", "pairs", "skipped"]
_LABELLED = """SELECT head_id, tail_id, split, labels FROM bags
WHERE split != 'train' OR cardinality(labels) > 0"""


class Pool(NamedTuple):
    text: MarkedText
    instances: Instances
    pairs: pa.Table  # `head_id` and `tail_id` of each instance
    pair: np.ndarray  # [instances] a number for each of those pairs
    labels: np.ndarray  # [instances, relations] the KB's

    @classmethod
    def of(cls, examples: Examples, model: Model) -> "Pool":
        """Held-out pairs are left out."""
        rows = examples.sentences(_COLUMNS, _MAX_SENTENCES).to_struct_array().combine_chunks()
        texts, sentence, spans, ids = marked_pairs(rows)
        pairs = pa.table([ids[0::2], ids[1::2]], PAIR)
        columns, found = query(examples.lake, _LABELLED)
        bags = pd.DataFrame(found, columns=columns).set_index(PAIR)
        ends = pd.MultiIndex.from_frame(pairs.to_pandas())
        bag, pair = bags.index.get_indexer(ends), np.ravel_multi_index(ends.codes, ends.levshape)
        kept = np.flatnonzero(np.append(bags["split"] == "train", True)[bag])
        lists = pa.array([*bags["labels"], []], pa.list_(pa.string()))
        text = MarkedText(texts, sentence[kept], spans[kept])
        labels = label_matrix(lists, model.card.relations)[bag[kept]]
        return cls(
            text, model.featuriser(text), pairs.take(kept), pd.factorize(pair[kept])[0], labels
        )

    def bags(
        self, rows: np.ndarray, labels: np.ndarray, is_idle: np.ndarray, random: np.random.Generator
    ) -> Bags:
        """A bag for each row, with `labels` added to the KB's.

        It also has some of its pair's instances that state nothing (`is_idle`). From one sentence
        alone, a model would not learn to attend to the one that matters.
        """
        idle = np.flatnonzero(is_idle)
        idle = idle[np.argsort(self.pair[idle], kind="stable")]
        first, stop = np.searchsorted(self.pair[idle], [self.pair[rows], self.pair[rows] + 1])
        n_others = np.minimum(stop - first - is_idle[rows], _MOST_OTHERS)
        bag = row_of_each_value(offsets_of(n_others))
        others = idle[random.integers(first[bag], stop[bag])]
        order = np.argsort(np.r_[np.arange(len(rows)), bag], kind="stable")
        return Bags(
            self.instances.take(np.r_[rows, others][order]),
            offsets_of(1 + n_others),
            np.maximum(self.labels[rows], labels),
            np.bincount(self.pair)[self.pair[rows]],
        )
