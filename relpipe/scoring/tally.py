"""Merging a sorted stream of instance statistics into pair scores, in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numba import njit

from relpipe.models.aggregators import Aggregator

KEY = ["corpus", "head_id", "tail_id"]
_MAX_FLOATS = 4 << 20  # the most merged statistics to hold at once


class Tally(NamedTuple):
    """Partial results for sets of instances. Merging tallies gives another tally."""

    statistics: np.ndarray  # [sets, numbers] packed
    n_sentences: np.ndarray  # [sets]
    weights: np.ndarray  # [sets, relations, kept] the best sentences' own scores, or -1
    sentence_ids: np.ndarray  # [sets, relations, kept]

    def rows(self, rows: slice) -> Tally:
        return Tally(*(array[rows] for array in self))


class ScoredPairs(NamedTuple):
    pairs: pa.Table  # each pair's first input row
    scores: np.ndarray  # [pairs, relations]
    tally: Tally


def score_pairs(
    batches: Iterable[pa.RecordBatch], aggregator: Aggregator, kept: int
) -> Iterator[ScoredPairs]:
    """Yield the pairs' scores, with the `kept` best sentences for each relation.

    `batches` have the KEY columns, `sentence_id` and `statistics`. They must be grouped by KEY, and
    sorted by `sentence_id` within each group.
    """
    size = max(1, _MAX_FLOATS // (max(1, aggregator.queries) * aggregator.outputs))
    # The last pair so far, whose rows may continue in the next batch.
    open_pair: tuple[pa.Table, Tally] | None = None
    for batch in (b.slice(first, size) for b in batches for first in range(0, len(b), size)):
        instances = pa.Table.from_batches([batch]).drop_columns(["statistics", "sentence_id"])
        pairs, tally = _merge(instances, _of_instances(batch, aggregator), aggregator, kept)
        if open_pair:
            joined = Tally(*map(np.concatenate, zip(open_pair[1], tally, strict=True)))
            pairs, tally = _merge(pa.concat_tables([open_pair[0], pairs]), joined, aggregator, kept)
        last = len(pairs) - 1
        open_pair = pairs.slice(last), tally.rows(slice(last, None))
        if last:
            yield _finish(pairs.slice(0, last), tally.rows(slice(last)), aggregator)
    if open_pair:
        yield _finish(*open_pair, aggregator)


def _of_instances(batch: pa.RecordBatch, aggregator: Aggregator) -> Tally:
    column = batch["statistics"]
    first, stop = np.frombuffer(column.buffers()[1], np.int32)[
        [column.offset, column.offset + len(column)]
    ]
    packed = np.frombuffer(column.buffers()[2][first:stop], np.float32).copy()
    statistics, alone = packed.reshape(len(column), -1), np.ones(len(column), np.int64)
    # Round, so that floating-point noise from batching does not break ties between sentences.
    weights = _probabilities(statistics, alone, aggregator).round(4)[:, :, None]
    sentence_ids = np.broadcast_to(batch["sentence_id"].to_numpy()[:, None, None], weights.shape)
    return Tally(statistics, alone, weights, sentence_ids)


def _merge(
    rows: pa.Table, tally: Tally, aggregator: Aggregator, kept: int
) -> tuple[pa.Table, Tally]:
    """Merge each run of rows that have the same key."""
    differs = [pc.not_equal(rows[key][1:], rows[key][:-1]).to_numpy() for key in KEY]
    offsets = np.flatnonzero(np.concatenate([[True], np.any(differs, axis=0), [True]]))
    statistics = aggregator.unpack(torch.from_numpy(tally.statistics))
    merged = aggregator.merge(statistics, torch.from_numpy(offsets)).packed().numpy()
    best = _best_sentences(tally.weights, tally.sentence_ids, offsets, kept)
    return rows.take(offsets[:-1]), Tally(
        merged, np.add.reduceat(tally.n_sentences, offsets[:-1]), *best
    )


def _finish(pairs: pa.Table, tally: Tally, aggregator: Aggregator) -> ScoredPairs:
    return ScoredPairs(
        pairs, _probabilities(tally.statistics, tally.n_sentences, aggregator), tally
    )


@torch.inference_mode()
def _probabilities(
    packed: np.ndarray, n_sentences: np.ndarray, aggregator: Aggregator
) -> np.ndarray:
    statistics = aggregator.unpack(torch.from_numpy(packed))
    return aggregator.finish(statistics, torch.from_numpy(n_sentences)).contiguous().numpy()


@njit(cache=True, nogil=True)
def _best_sentences(
    weights: np.ndarray, sentence_ids: np.ndarray, offsets: np.ndarray, kept: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the top `kept` weights and ids for each run and relation. The earlier wins a tie."""
    _, n_relations, n_candidates = weights.shape
    best = np.full((len(offsets) - 1, n_relations, kept), -1, np.float32)
    ids = np.zeros(best.shape, np.int64)
    for run in range(len(best)):
        for row in range(offsets[run], offsets[run + 1]):
            for relation in range(n_relations):
                for candidate in range(n_candidates):
                    weight, sentence = (
                        weights[row, relation, candidate],
                        sentence_ids[row, relation, candidate],
                    )
                    place = kept
                    while place > 0 and best[run, relation, place - 1] < weight:
                        place -= 1
                        if place + 1 < kept:
                            best[run, relation, place + 1] = best[run, relation, place]
                            ids[run, relation, place + 1] = ids[run, relation, place]
                    if place < kept:
                        best[run, relation, place], ids[run, relation, place] = weight, sentence
    return best, ids
