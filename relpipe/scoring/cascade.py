"""Scoring one bucket of pairs: the coarse net on all, and then the fine net on those that pass."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import Score
from relpipe.models.model import SPARE_SENTENCES
from relpipe.models.network import Net
from relpipe.scoring.buckets import Bucket, pair_keys
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.tally import Tally, tallies

COUNTS = ("n_pairs", "n_passed")
FOUND = """relation string, score float, sentence_id long, pair_number int, weight float,
n_pairs long, n_passed long"""
"""A row for each of a fact's best sentences, and a row of `COUNTS` whose relation is null."""


class Cascade:
    def __init__(
        self, model: ExecutorModel, settings: Score, corpora: Sequence[str], confirmed: pa.Table
    ) -> None:
        """The `confirmed` facts are found whatever their scores."""
        self.model, self.settings = model, settings
        self.confirmed = {
            column: _keys(corpora, confirmed.filter(pc.field("relation") == name))
            for column, name in model.card.fact_relations.items()
        }

    def __call__(self, bucket: Bucket) -> pd.DataFrame:
        # A pair and its reverse come together, so that they can share each sentence's convolution.
        order = np.lexsort((bucket.sentence_id, bucket.key >> 1))
        keys, pair = np.unique(bucket.key, return_inverse=True)
        gate = np.ones(len(keys), np.float32)
        if self.model.card.settings.gate_filters:
            for tally, scores in self._scored("coarse", bucket, order, 0):
                gate[np.searchsorted(keys, tally.key)] = scores[:, 0]
        passes = gate >= self.model.card.gate_threshold
        passes |= np.isin(keys, np.concatenate(list(self.confirmed.values())))

        kept = self.settings.evidence_per_fact + SPARE_SENTENCES
        found = [
            self._facts(bucket, tally, scores, gate[np.searchsorted(keys, tally.key)])
            for tally, scores in self._scored("fine", bucket, order[passes[pair[order]]], kept)
        ]
        counts = {"relation": [None], "score": 0.0, "sentence_id": 0, "pair_number": 0}
        counts |= {"weight": 0.0, "n_pairs": len(keys), "n_passed": passes.sum()}
        return pd.concat([pd.DataFrame(counts), *found], ignore_index=True)

    def _scored(
        self, net: Net, bucket: Bucket, instances: np.ndarray, kept: int
    ) -> Iterator[tuple[Tally, np.ndarray]]:
        def statistics_of(rows: np.ndarray) -> np.ndarray:
            some = bucket.instances.sharing(rows)
            return self.model.run(lambda loaded: loaded.packed_statistics(net, some))

        aggregator = self.model.on_cpu().network.aggregator(net)
        for tally in tallies(instances, bucket.key, statistics_of, aggregator, kept):
            yield tally, tally.scores(aggregator)

    def _facts(
        self, bucket: Bucket, tally: Tally, fine: np.ndarray, gate: np.ndarray
    ) -> pd.DataFrame:
        card, columns = self.model.card, list(self.confirmed)
        scores = card.combined(fine, gate)[:, columns]
        is_fact = (scores >= self.settings.min_score) & (gate >= card.gate_threshold)[:, None]
        for number, keys in enumerate(self.confirmed.values()):
            if len(keys):
                is_fact[:, number] |= np.isin(tally.key, keys)
        pair, relation = np.nonzero(is_fact)
        fact = pair, np.take(columns, relation)
        row, place = np.nonzero(tally.weights[fact] >= 0)
        best = tally.best[fact][row, place]
        return pd.DataFrame(
            {
                "relation": np.array(list(card.fact_relations.values()), object)[relation[row]],
                "score": scores[pair, relation][row],
                "sentence_id": bucket.sentence_id[best],
                "pair_number": bucket.pair_number[best],
                "weight": tally.weights[fact][row, place],
            }
            | dict.fromkeys(COUNTS, 0)
        )


def _keys(corpora: Sequence[str], facts: pa.Table) -> np.ndarray:
    """Those of the facts' pairs, in every corpus."""
    ends = np.column_stack([facts[end].to_numpy() for end in ("head_id", "tail_id")]).ravel()
    each = pa.array(np.array(corpora, object).repeat(len(facts)), pa.string())
    return pair_keys(each, pa.array(np.tile(ends, len(corpora)), pa.string()))[0]
