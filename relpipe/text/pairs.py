"""Pair the entities of a passage, which is one sentence or a few consecutive sentences."""

from typing import NamedTuple

import numpy as np
from numba import njit

_PER_SENTENCE = 1 << 32  # Makes mentions in one sentence closer than any in different sentences.


class Places(NamedTuple):
    """Each array has one value per mention."""

    entity: np.ndarray
    sentence: np.ndarray
    start: np.ndarray
    roles: np.ndarray  # [mentions, 2]


@njit(cache=True, nogil=True)
def closest_pairs(
    first: np.ndarray, stop: np.ndarray, mentions: Places, limit: int, span: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ordered pair of entities in a passage, find the two closest mentions.

    Passage i has mentions `first[i]` to `stop[i]`. A pair is kept if its types fit a relation and
    its closest mentions are in the first and last of the `span` sentences.

    Return the number of entities in each passage (capped at `limit` + 1), each passage's offset
    into the pairs, and the pairs as mention indices within their passage.
    """
    n_entities, offsets = np.zeros(len(first), np.int64), np.zeros(len(first) + 1, np.int64)
    room = np.minimum(stop - first, limit)
    pairs = np.empty(((room * room).sum(), 2), np.int32)
    latest = np.empty(limit + 1, np.int64)  # the latest mention of each entity so far
    gap, best = (
        np.empty((limit + 1, limit + 1), np.int64),
        np.empty((limit + 1, limit + 1), np.int64),
    )
    for passage in range(len(first)):
        n = 0
        for mention in range(first[passage], stop[passage]):
            this = 0
            while this < n and mentions.entity[latest[this]] != mentions.entity[mention]:
                this += 1
            if this == n:
                gap[this, : n + 1] = gap[: n + 1, this] = span * _PER_SENTENCE
                n += 1
            latest[this] = mention
            if n > limit:
                break
            for other in range(n):
                distance = mentions.start[mention] - mentions.start[latest[other]]
                distance += (
                    mentions.sentence[mention] - mentions.sentence[latest[other]]
                ) * _PER_SENTENCE
                if 0 < distance < gap[this, other]:  # One mention with two ids is no pair.
                    gap[this, other] = gap[other, this] = distance
                    best[this, other], best[other, this] = mention, latest[other]

        written = offsets[passage]
        for head in range(n if n <= limit else 0):
            for tail in range(n):
                if gap[head, tail] // _PER_SENTENCE == span - 1:
                    h, t = best[head, tail], best[tail, head]
                    if mentions.roles[h, 0] & mentions.roles[t, 1]:
                        pairs[written, 0], pairs[written, 1] = (
                            h - first[passage],
                            t - first[passage],
                        )
                        written += 1
        n_entities[passage], offsets[passage + 1] = n, written
    return n_entities, offsets, pairs[: offsets[-1]]
