"""The batch format: flat arrays with offsets, never padded."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.ragged import offsets_of, row_of_each_value, take_rows

UNKNOWN, HIDDEN_HEAD, HIDDEN_TAIL = RESERVED_TOKENS = range(3)
REFUTED = 1 / 255
"""The label of a fact known to be false: the smallest nonzero label that a shard can store."""


class Instances(NamedTuple):
    """Sentences and their ordered entity pairs. All the pairs of a sentence share its tokens."""

    tokens: np.ndarray  # [tokens]
    offsets: np.ndarray  # [sentences + 1] into tokens
    sentence: np.ndarray  # [instances] index of the instance's sentence, ascending
    spans: np.ndarray  # [instances, 4] head start and end, tail start and end, in the sentence

    def take(self, instances: np.ndarray) -> "Instances":
        """Select instances. Each gets its own copy of its sentence."""
        tokens, offsets = _copy_rows(self.tokens, self.offsets, self.sentence[instances])
        return Instances(tokens, offsets, np.arange(len(instances)), self.spans[instances])

    def sharing(self, instances: np.ndarray, apart: np.ndarray | int = 0) -> "Instances":
        """Select instances. Neighbours share their sentence, except across the places `apart`."""
        sentence = self.sentence[instances]
        opens = np.diff(sentence, prepend=-1) != 0
        opens[apart] = True
        tokens, offsets = _copy_rows(self.tokens, self.offsets, sentence[opens])
        return Instances(tokens, offsets, opens.cumsum() - 1, self.spans[instances])

    def renumbered(self, n_words: int) -> tuple[np.ndarray, "Instances"]:
        """Return the distinct tokens, and the instances with tokens as indices into those."""
        distinct, tokens = _renumber(self.tokens, n_words)
        return distinct, self._replace(tokens=tokens)

    def batches(self, n_tokens: int) -> Iterator[range]:
        """Split into ranges of about `n_tokens` tokens. A sentence counts once per instance."""
        so_far = np.cumsum(np.diff(self.offsets)[self.sentence])
        bounds = np.flatnonzero(np.diff(so_far // n_tokens, prepend=-1, append=-1))
        return starmap(range, pairwise(bounds))

    def part(self, instances: range) -> "Instances":
        own = slice(instances.start, instances.stop)
        sentence = self.sentence[own]
        offsets = self.offsets[sentence[0] : sentence[-1] + 2]
        tokens = self.tokens[offsets[0] : offsets[-1]]
        return Instances(tokens, offsets - offsets[0], sentence - sentence[0], self.spans[own])

    def hide_names(self, which: np.ndarray) -> "Instances":
        """Replace each entity with one placeholder token, in the instances marked in `which`."""
        tokens, offsets, spans = _hide_names(*self, which)
        return Instances(tokens, offsets, np.arange(len(spans)), spans)


class Bags(NamedTuple):
    instances: Instances
    offsets: np.ndarray  # [bags + 1] into instances
    labels: np.ndarray  # [bags, relations] 0 if not in the KB; a teacher model gives fractions
    n_sentences: np.ndarray  # [bags] before any cap

    def take(self, bags: np.ndarray) -> "Bags":
        instances, offsets = take_rows(self.offsets, bags)
        return Bags(
            self.instances.take(instances), offsets, self.labels[bags], self.n_sentences[bags]
        )

    def take_sentences(self, limit: int, random: np.random.Generator) -> "Bags":
        """Sample at most `limit` sentences from each bag."""
        sizes = np.diff(self.offsets)
        bag = row_of_each_value(self.offsets)
        shuffled = np.lexsort((random.random(len(bag)), bag))
        kept = shuffled[np.arange(len(bag)) - self.offsets[bag] < limit]
        offsets = offsets_of(np.minimum(sizes, limit))
        return self._replace(instances=self.instances.take(kept), offsets=offsets)


def concatenate(parts: Sequence[Bags]) -> Bags:
    instances = [part.instances for part in parts]
    first_sentences = offsets_of([len(part.offsets) - 1 for part in instances])
    return Bags(
        Instances(
            np.concatenate([part.tokens for part in instances]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in instances])),
            np.concatenate(
                [p.sentence + first for p, first in zip(instances, first_sentences, strict=False)]
            ),
            np.concatenate([part.spans for part in instances]),
        ),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.n_sentences for part in parts]),
    )


@njit(cache=True, nogil=True)
def _copy_rows(
    values: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    new_offsets = np.zeros(len(rows) + 1, np.int64)
    new_offsets[1:] = np.cumsum(offsets[rows + 1] - offsets[rows])
    copied = np.empty(new_offsets[-1], values.dtype)
    for i, row in enumerate(rows):
        source, target = values[offsets[row] : offsets[row + 1]], copied[new_offsets[i] :]
        for place in range(len(source)):
            target[place] = source[place]
    return copied, new_offsets


@njit(cache=True, nogil=True)
def _renumber(tokens: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    number = np.zeros(n_words, np.int32)  # from 1, so that 0 is "not seen yet"
    distinct, renumbered = np.empty(len(tokens), np.int64), np.empty(len(tokens), np.int32)
    n = 0
    for i, token in enumerate(tokens):
        if number[token] == 0:
            distinct[n] = token
            n += 1
            number[token] = n
        renumbered[i] = number[token] - 1
    return distinct[:n].copy(), renumbered


@njit(cache=True, nogil=True)
def _hide_names(
    tokens: np.ndarray,
    offsets: np.ndarray,
    sentence: np.ndarray,
    spans: np.ndarray,
    which: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = (offsets[sentence + 1] - offsets[sentence] + 1).sum()
    new_tokens, new_offsets = np.empty(room, tokens.dtype), np.zeros(len(spans) + 1, np.int64)
    new_spans = spans.copy()
    n = 0
    for i in range(len(spans)):
        for place, token in enumerate(tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]]):
            hidden = False
            for column, placeholder in ((0, HIDDEN_HEAD), (2, HIDDEN_TAIL)):
                hidden |= which[i] and spans[i, column] <= place < spans[i, column + 1]
                if which[i] and place == spans[i, column]:
                    new_spans[i, column] = n - new_offsets[i]
                    new_spans[i, column + 1] = n - new_offsets[i] + 1
                    new_tokens[n] = placeholder
                    n += 1
            if not hidden:
                new_tokens[n] = token
                n += 1
        new_offsets[i + 1] = n
    return new_tokens[:n], new_offsets, new_spans
