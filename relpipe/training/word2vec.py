"""word2vec's continuous bag of words, with negative sampling (Mikolov et al. 2013).

It runs on one thread, so a seed always gives the same vectors.
"""

import numpy as np
from numba import njit

from relpipe.models.kernels.cpu_rows import FAST, INNER

_WINDOW = 3  # words on each side, at most
_NEGATIVES = 5
_NOISE_POWER = 0.75
_COMMON_SHARE = 1e-3  # Words commoner than about this are often skipped.
_FIRST_RATE, _LAST_RATE = 0.025, 0.0001
_TOKENS_AT_ONCE = 1 << 16
_MAX_LOGIT = 6


def word2vec(
    words: np.ndarray, sentences: np.ndarray, dim: int, passes: int, seed: int
) -> np.ndarray:
    """[vocabulary, dim] from each token's word number and sentence number."""
    random, counts = np.random.default_rng(seed), np.bincount(words)
    vectors = random.uniform(-1 / dim, 1 / dim, (len(counts), dim)).astype(np.float32)
    as_targets = np.zeros_like(vectors)
    rarity = _COMMON_SHARE * len(words) / counts.clip(min=1)
    kept_share = np.sqrt(rarity) + rarity
    # Drawing from a table is far quicker than searching cumulative weights.
    noise = np.repeat(
        np.arange(len(counts), dtype=np.int32), (counts**_NOISE_POWER).round().astype(int)
    )

    # A small corpus needs small parts too, for the rate to fall smoothly.
    size = min(_TOKENS_AT_ONCE, max(1000, len(words) // 10))
    firsts = [*range(0, len(words), size)] * passes
    for first, rate in zip(firsts, np.linspace(_FIRST_RATE, _LAST_RATE, len(firsts)), strict=True):
        part = words[first : first + size]
        kept = first + np.flatnonzero(random.random(len(part)) < kept_share[part])
        negatives = noise[random.integers(len(noise), size=(len(kept), _NEGATIVES))]
        targets = np.column_stack([words[kept], negatives]).astype(np.int32)
        reach = random.integers(1, _WINDOW + 1, len(kept))
        _learn(vectors, as_targets, targets, sentences[kept], reach, np.float32(rate))
    return vectors


@njit(**FAST)
def _learn(
    vectors: np.ndarray,
    as_targets: np.ndarray,
    targets: np.ndarray,  # [tokens, 1 + negatives] the token's own word first
    sentences: np.ndarray,
    reach: np.ndarray,
    rate: np.float32,
) -> None:
    context, change = np.empty_like(vectors[0]), np.empty_like(vectors[0])
    near, logits = np.empty(2 * _WINDOW, np.int32), np.empty(targets.shape[1], np.float32)
    for token in range(len(targets)):
        n_near = 0
        for other in range(
            max(0, token - reach[token]), min(len(targets), token + reach[token] + 1)
        ):
            if other != token and sentences[other] == sentences[token]:
                near[n_near] = targets[other, 0]
                n_near += 1
        if n_near:
            _step(vectors, as_targets, near[:n_near], targets[token], rate, context, change, logits)


@njit(**INNER)
def _step(
    vectors: np.ndarray,
    as_targets: np.ndarray,
    near: np.ndarray,
    targets: np.ndarray,
    rate: np.float32,
    context: np.ndarray,
    change: np.ndarray,
    logits: np.ndarray,
) -> None:
    """Teach the mean of the `near` words to tell the first target from the rest."""
    for f in range(len(context)):
        context[f] = change[f] = 0
    for word in near:
        _add(context, vectors[word], np.float32(1 / len(near)))
    # All the logits come first, so that their rows are fetched from memory together.
    for n, word in enumerate(targets):
        row, logit = as_targets[word], np.float32(0)
        for f in range(len(context)):
            logit += context[f] * row[f]
        logits[n] = logit
    for n, word in enumerate(targets):
        if abs(logits[n]) < _MAX_LOGIT and (n == 0 or word != targets[0]):
            error = rate * np.float32((n == 0) - 1 / (1 + np.exp(-logits[n])))
            _add(change, as_targets[word], error)
            _add(as_targets[word], context, error)
    for word in near:
        _add(vectors[word], change, np.float32(1))


@njit(inline="always", **INNER)
def _add(row: np.ndarray, other: np.ndarray, weight: np.float32) -> None:
    for f in range(len(row)):
        row[f] += weight * other[f]
