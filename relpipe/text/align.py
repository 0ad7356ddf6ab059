"""From documents to their linked sentences, each with the ordered pairs of its entities."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numba import njit

from relpipe.config import Bags
from relpipe.ragged import offsets_of, ranges
from relpipe.text.linker import link
from relpipe.text.name_index import NameIndex
from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise


def align(texts: Sequence[str], index: NameIndex, limits: Bags) -> tuple[np.ndarray, pa.Array]:
    """How many sentences each document has, and a list of those that mention an entity."""
    tokens = tokenise(texts)
    opens = sentence_openers(texts, tokens)
    mentions = link(tokens, opens, index.names)
    opens[ranges(mentions.first + 1, mentions.stop)[0]] = False  # Never split inside a name.

    bounds = np.append(np.flatnonzero(opens), len(opens))  # [sentences + 1] in tokens
    first_sentence = np.searchsorted(bounds, tokens.offsets)  # [documents + 1]
    sentence_of_mention = np.searchsorted(bounds, mentions.first, "right") - 1
    linked, n_mentions = np.unique(sentence_of_mention, return_counts=True)
    document = np.searchsorted(first_sentence, linked, "right") - 1
    start, end = tokens.start[bounds[linked]], tokens.end[bounds[linked + 1] - 1]
    mention_offsets = offsets_of(n_mentions)

    too_long = bounds[linked + 1] - bounds[linked] > limits.max_tokens
    n_entities, pair_offsets, pairs = closest_pairs(
        mention_offsets, mentions.entity, mentions.first, too_long, limits.max_entities
    )
    reasons = {
        "too_long": too_long,
        "one_entity": n_entities < 2,
        "too_many_entities": n_entities > limits.max_entities,
    }
    skipped = np.select(list(reasons.values()), list(reasons), "")

    joined, origin = "".join(texts), np.repeat(start, n_mentions)
    sentences = _structs(
        position=_int32(linked - first_sentence[document]),
        text=pa.array([joined[a:b] for a, b in zip(start, end, strict=True)], pa.string()),
        mentions=_lists(
            mention_offsets,
            _structs(
                entity_id=index.entity_ids.take(mentions.entity),
                char_start=_int32(tokens.start[mentions.first] - origin),
                char_end=_int32(tokens.end[mentions.stop - 1] - origin),
            ),
        ),
        pairs=_lists(pair_offsets, _structs(head=_int32(pairs[:, 0]), tail=_int32(pairs[:, 1]))),
        skipped=pa.array(skipped, pa.string(), mask=skipped == ""),
    )
    return np.diff(first_sentence), _lists(np.searchsorted(linked, first_sentence), sentences)


@njit(cache=True, nogil=True)
def closest_pairs(
    offsets: np.ndarray, entity: np.ndarray, position: np.ndarray, skip: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each ordered pair of a sentence's entities, the two mentions that lie closest.

    Gives the entities per sentence (counted up to `limit` + 1), and ragged mention numbers.
    """
    n_entities = np.zeros(len(skip), np.int64)
    pair_offsets = np.zeros(len(offsets), np.int64)
    room = np.minimum(np.diff(offsets), limit)
    pairs = np.empty(((room * room).sum(), 2), np.int32)
    latest = np.empty(limit + 1, np.int64)  # the latest mention of each entity so far
    gap, best = np.empty((limit + 1, limit + 1)), np.empty((limit + 1, limit + 1), np.int64)
    for sentence in range(len(skip)):
        n, base = 0, offsets[sentence]
        for mention in range(base, base if skip[sentence] else offsets[sentence + 1]):
            this = 0
            while this < n and entity[latest[this]] != entity[mention]:
                this += 1
            if this == n:
                gap[this, :], gap[:, this] = np.inf, np.inf
                n += 1
            latest[this] = mention
            if n > limit:
                break
            for other in range(n):
                distance = position[mention] - position[latest[other]]
                if distance < gap[this, other]:
                    gap[this, other] = gap[other, this] = distance
                    best[this, other], best[other, this] = mention - base, latest[other] - base
        written = pair_offsets[sentence]
        for head in range(n if n <= limit else 0):
            for tail in range(n):
                if head != tail:
                    pairs[written, 0], pairs[written, 1] = best[head, tail], best[tail, head]
                    written += 1
        n_entities[sentence], pair_offsets[sentence + 1] = n, written
    return n_entities, pair_offsets, pairs[: pair_offsets[-1]]


def _int32(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.int32))


def _lists(offsets: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(_int32(offsets), values)


def _structs(**fields: pa.Array) -> pa.Array:
    return pa.StructArray.from_arrays(list(fields.values()), list(fields))
