"""Learning the tagger's lexicon from plain text, and its weights from tagged text."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import pandas as pd
from numba import njit

from relpipe.text.kinds import KINDS
from relpipe.text.sentences import sentence_openers
from relpipe.text.tagger import ROWS, UNKNOWN, Tagger, best_tags
from relpipe.text.tags import N_TAGS, OUTSIDE
from relpipe.text.tokens import UPPER, tokenise

_WORDS = 100_000
_EPOCHS = 8
_DROPPED = 0.15  # of the features in each step, so that no name is learnt by heart alone
_LARGEST = 127


def lexicon_of(texts: Sequence[str]) -> dict[str, np.ndarray]:
    parts = []
    for some in batched(texts, 5000):
        tokens = tokenise(some)
        inner = ~sentence_openers(some, tokens)
        keys = tokens.folded[inner].astype(np.uint32)
        parts.append(pd.Series(tokens.kind[inner] == UPPER).groupby(keys).agg(["sum", "count"]))
    counts = pd.concat(parts).groupby(level=0).sum()
    kept = counts.nlargest(_WORDS, "count").sort_index()
    return {
        "keys": kept.index.to_numpy(np.uint32),
        "usage": np.digitize(kept["sum"] / kept["count"], [0.1, 0.5, 0.9]).astype(np.uint8),
        "rarity": np.log2(counts["count"].sum() / kept["count"]).round().to_numpy(np.uint8),
    }


def usual_kinds(texts: Sequence[str], tagger: Tagger) -> np.ndarray:
    """The lexicon's `usage`, with the kind of each capitalised word that mostly has one."""
    usage = tagger.lexicon.usage[:-1]
    counts = np.zeros((len(usage) + 1, 1 + len(KINDS)))
    for some in batched(texts, 5000):
        tokens = tokenise(some)
        kinds = (tagger.tags(tokens, sentence_openers(some, tokens)) + 1) // 2
        np.add.at(counts, (tagger.lexicon.rows(tokens.folded), kinds), 1)
    shares = counts[:-1, 1:] / counts[:-1].sum(1, keepdims=True).clip(1)
    of_kind = UNKNOWN + 1 + 2 * shares.argmax(1) + (shares.max(1) > 0.8)
    return np.where((usage >= 2) & (shares.max(1) > 0.45), of_kind, usage).astype(np.uint8)


def weights_of(features: np.ndarray, is_joined: np.ndarray, tags: np.ndarray) -> dict:
    """An averaged perceptron (Collins 2002), rounded to bytes."""
    table = _averaged(features, is_joined, tags)
    table = (table * _LARGEST / np.quantile(np.abs(table), 0.99999)).round()
    weights = table[:ROWS].clip(-_LARGEST, _LARGEST).astype(np.int8)
    return {"weights": weights, "moves": table[ROWS + 1 :].astype(np.int32)}


@njit
def _averaged(features: np.ndarray, is_joined: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """The rows are the features', one that stays zero, and the moves'."""
    np.random.seed(0)
    table = np.zeros((ROWS + 1 + N_TAGS, N_TAGS), np.int32)
    early, step = np.zeros(table.shape), 1
    bounds = np.append(np.flatnonzero(~is_joined), len(tags))
    for _ in range(_EPOCHS):
        for run in np.random.permutation(len(bounds) - 1):
            own = slice(bounds[run], bounds[run + 1])
            rows = np.where(np.random.random(features[own].shape) < _DROPPED, ROWS, features[own])
            guess = best_tags(rows, is_joined[own], table, table[ROWS + 1 :])
            for path, sign in ((tags[own], 1), (guess, -1)):
                for token in range(len(path) if (guess != tags[own]).any() else 0):
                    move = ROWS + 1 + (path[token - 1] if token else OUTSIDE)
                    for row in np.append(rows[token][rows[token] < ROWS], move):
                        table[row, path[token]] += sign
                        early[row, path[token]] += sign * step
            step += 1
    return table - early / step
