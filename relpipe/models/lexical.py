"""Hashed lexical features of an instance, for the feature-based baselines."""

import numpy as np
from numba import njit

from relpipe.models.batch import Instances
from relpipe.text.hash_table import chain

_CONTEXT = 2
_PHRASE, _DISTANCE, _BETWEEN, _BIGRAM, _BEFORE, _AFTER = range(6)


def lexical_features(words: Instances) -> Instances:
    """Return instances whose tokens are feature hashes, with one sentence per instance."""
    features, offsets = _features(*words)
    return Instances(features, offsets, np.arange(len(words.spans)), np.zeros_like(words.spans))


@njit(cache=True, nogil=True)
def _features(
    tokens: np.ndarray, offsets: np.ndarray, sentence: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    features = [np.int64(0) for _ in range(0)]
    feature_offsets = np.zeros(len(spans) + 1, np.int64)
    for i in range(len(spans)):
        words = tokens[offsets[sentence[i]] : offsets[sentence[i] + 1]]
        head_first = spans[i, 0] <= spans[i, 2]
        start, end = min(spans[i, 0], spans[i, 2]), max(spans[i, 1], spans[i, 3])
        between = words[min(spans[i, 1], spans[i, 3]) : max(spans[i, 0], spans[i, 2])]
        order = 100 if head_first else 200  # Hashed into every feature.

        features.append(chain(chain(order, _DISTANCE), int(2 * np.log2(1 + len(between)))))
        phrase = chain(order, _PHRASE)
        for place, word in enumerate(between):
            phrase = chain(phrase, word)
            features.append(chain(chain(order, _BETWEEN), word))
            if place:
                features.append(chain(chain(chain(order, _BIGRAM), between[place - 1]), word))
        features.append(phrase)
        # Mintz et al.'s conjunctions: the whole phrase, with one and then two words on each side.
        for reach in range(1, _CONTEXT + 1):
            before = words[start - reach] if start >= reach else 0
            after = words[end + reach - 1] if end + reach <= len(words) else 0
            phrase = chain(chain(phrase, before), after)
            features.append(phrase)
            features.append(chain(chain(order + 10 * reach, _BEFORE), before))
            features.append(chain(chain(order + 10 * reach, _AFTER), after))
        feature_offsets[i + 1] = len(features)
    return np.array(features), feature_offsets
