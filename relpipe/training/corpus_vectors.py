"""Word vectors learnt from the training corpus with word2vec."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from relpipe.config import DATASET_CORPUS
from relpipe.text.tokens import tokenise
from relpipe.training.examples import Examples, marked_text
from relpipe.training.word2vec import word2vec

_MAX_TOKENS = 30_000_000  # Passes are added until about twice this many have been read.
_MAX_SENTENCES = 1_500_000
_MAX_PASSES = 10


def corpus_vectors(
    examples: Examples, dim: int, seed: int, max_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Word keys and their vectors."""
    keys, words, sentences = _tokens(examples)
    counts = np.bincount(words)
    commonest = np.argsort(-counts, kind="stable")[:max_words]
    commonest = commonest[counts[commonest] >= min(3, 1 + len(words) // 1000)]
    passes = int(np.clip(2 * _MAX_TOKENS // len(words), 1, _MAX_PASSES))
    ranks = np.full(len(keys), -1, np.int32)
    ranks[commonest] = np.arange(len(commonest))
    is_kept = ranks[words] >= 0
    return keys[commonest], word2vec(ranks[words[is_kept]], sentences[is_kept], dim, passes, seed)


def _tokens(examples: Examples) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, and each token's key number and sentence number."""
    keys, lengths = [], []
    for texts in _texts(examples):
        tokens = tokenise(texts)
        keys.append(tokens.folded)
        lengths.append(np.diff(tokens.offsets))
        if sum(map(len, keys)) >= _MAX_TOKENS:
            break
    words, distinct = pd.factorize(np.concatenate(keys))
    length = np.concatenate(lengths)
    return distinct, words, np.repeat(np.arange(len(length), dtype=np.int32), length)


def _texts(examples: Examples) -> Iterator[list[str]]:
    if examples.source.corpus == DATASET_CORPUS:  # A benchmark's held-out text stays unread.
        yield from (list(marked_text(batch).texts) for batch in examples.batches("train"))
        return
    for batch in examples.sentences(["sentence_id", "text"], _MAX_SENTENCES).to_batches(16384):
        yield batch["text"].to_pylist()
