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
from relpipe.text.align import marked_pairs
from relpipe.training.examples import Examples, label_matrix

_MAX_SENTENCES = 400_000  # that are stored; about half of them have a pair
_COLUMNS = ["sentence_id", "text", "mentions", "pairs", "skipped"]
_LABELLED = """SELECT head_id, tail_id, split, labels FROM bags
WHERE split != 'train' OR cardinality(labels) > 0"""


class Pool(NamedTuple):
    text: MarkedText
    instances: Instances
    pairs: pa.Table  # `head_id` and `tail_id` of each instance
    labels: np.ndarray  # [instances, relations] the KB's

    @classmethod
    def of(cls, examples: Examples, model: Model) -> "Pool":
        """Held-out pairs are left out."""
        rows = examples.sentences(_COLUMNS, _MAX_SENTENCES).to_struct_array().combine_chunks()
        texts, sentence, spans, ids = marked_pairs(rows)
        pairs = pa.table([ids[0::2], ids[1::2]], PAIR)
        columns, found = query(examples.lake, _LABELLED)
        bags = pd.DataFrame(found, columns=columns).set_index(PAIR)
        bag = bags.index.get_indexer(pd.MultiIndex.from_frame(pairs.to_pandas()))
        kept = np.flatnonzero(np.append(bags["split"] == "train", True)[bag])
        lists = pa.array([*bags["labels"], []], pa.list_(pa.string()))
        text = MarkedText(texts, sentence[kept], spans[kept])
        labels = label_matrix(lists, model.card.relations)[bag[kept]]
        return cls(text, model.featuriser(text), pairs.take(kept), labels)

    def bags(self, rows: np.ndarray, labels: np.ndarray | None = None) -> Bags:
        """A bag of one sentence for each row. `labels` are added to the KB's."""
        own = self.labels[rows].astype(np.float32)
        own = own if labels is None else np.maximum(own, labels)
        return Bags(
            self.instances.take(rows), np.arange(len(rows) + 1), own, np.ones(len(rows), np.int64)
        )
