"""The vocabulary and the word vectors that training starts from."""

from itertools import islice

import numpy as np
import pandas as pd
import torch

from relpipe.formats.files import find_files
from relpipe.formats.word_vectors import read_vectors
from relpipe.models.batch import RESERVED_TOKENS
from relpipe.models.featuriser import FEATURISERS, Featuriser
from relpipe.models.presets import Settings
from relpipe.text.tokens import word_hashes
from relpipe.training.corpus_vectors import corpus_vectors
from relpipe.training.examples import Examples, marked_text

MAX_WORDS = 500_000
"""Taken from the training text, and as many again from the top of a vectors file."""

_UNKNOWN_SCALE = 0.05
_TYPICAL_LENGTH = 4.25  # of a GloVe vector, which the presets' learning rates were chosen on


def initial_words(
    examples: Examples, settings: Settings, source: str, seed: int
) -> tuple[Featuriser, torch.Tensor]:
    """Words of the training text, and all that `source` has: scoring will meet those too.

    `source` is a file of vectors, `corpus` or `none`.
    """
    kind = FEATURISERS[settings.tokens]
    counted = frequent_keys(examples, kind(), settings.min_word_count)
    if source == "none":
        keys, pretrained = counted[:0], np.empty((0, settings.word_dim), np.float32)
    elif source == "corpus":
        keys, pretrained = corpus_vectors(examples, settings.word_dim, seed, MAX_WORDS)
    else:
        keys, pretrained = _from_file(source)
    if settings.whiten_vectors and len(keys):
        pretrained = whitened(pretrained)
    featuriser = kind(pd.unique(np.concatenate([RESERVED_TOKENS, counted, keys])))
    words = torch.randn(len(featuriser.vocabulary), pretrained.shape[1]) * _UNKNOWN_SCALE
    words.numpy()[featuriser.rows(keys)] = pretrained
    return featuriser, words


def whitened(vectors: np.ndarray) -> np.ndarray:
    """Centred, with the same spread in every direction, so that none drowns the rest."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    even = centred @ (axes / np.sqrt(variances + 1e-4 * variances.mean()))
    return even * scale_to_typical_length(even)


def scale_to_typical_length(vectors: np.ndarray) -> float:
    return float(_TYPICAL_LENGTH / np.sqrt(np.square(vectors).sum(axis=1).mean()))


def frequent_keys(examples: Examples, featuriser: Featuriser, min_count: int) -> np.ndarray:
    """The keys of the training split's tokens, commonest first."""
    counts = pd.Series(index=pd.Index([], dtype=np.int64), dtype=float)
    for batch in examples.batches("train", ["sentences"], 16384):
        found = pd.Series(featuriser.keys(marked_text(batch)).tokens).value_counts(sort=False)
        counts = counts.add(found, fill_value=0)
        if len(counts) > 20 * MAX_WORDS:  # Memory stays bounded; only rare words are undercounted.
            counts = counts.nlargest(10 * MAX_WORDS)
    ranked = counts[counts >= min_count].sort_index().sort_values(ascending=False, kind="stable")
    return ranked.index.to_numpy()[:MAX_WORDS]


def _from_file(path: str) -> tuple[np.ndarray, np.ndarray]:
    file = find_files([path], "model.vectors")[0]
    words, vectors = zip(*islice(read_vectors(file), MAX_WORDS), strict=True)
    # Files list the commonest spelling first, so that is the one a lower-cased word gets.
    keys, first = np.unique(word_hashes(words), return_index=True)
    return keys[keys != 0], np.stack(vectors)[first[keys != 0]]
