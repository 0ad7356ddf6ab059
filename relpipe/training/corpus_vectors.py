"""Word vectors learnt from the training corpus with word2vec."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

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
    lake = examples.lake
    corpus = examples.source.corpus
    if corpus == DATASET_CORPUS:  # A benchmark's held-out text stays unread.
        yield from (list(marked_text(batch).texts) for batch in examples.batches("train"))
        return
    # Ids are hashes, so a range of them is a random sample, whichever files hold it.
    files = lake.files("sentences", partition=corpus)
    share = min(1, _MAX_SENTENCES / sum(file.rows for file in files))
    sample = pa.Table.from_batches(
        batch.filter(pa.array(np.abs(batch["sentence_id"].to_numpy() / 2.0**63) <= share))
        for file in files
        for batch in lake.parquet("sentences", file).iter_batches(columns=["sentence_id", "text"])
    )
    for batch in sample.sort_by("sentence_id").to_batches(16384):
        yield batch["text"].to_pylist()
