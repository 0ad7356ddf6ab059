"""Word vectors learnt from the training corpus, with gensim's word2vec."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import DATASET_CORPUS
from relpipe.text.tokens import tokenise
from relpipe.training.examples import Examples, marked_text

_MAX_TOKENS = 30_000_000  # Passes are added until about this many have been read.
_MAX_SENTENCES = 1_500_000
_MAX_PASSES = 10


def corpus_vectors(
    examples: Examples, dim: int, seed: int, max_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Word keys and their vectors."""
    from gensim.models import Word2Vec

    with TemporaryDirectory(prefix="relpipe-") as scratch:
        file, n_tokens = Path(scratch, "keys.txt"), 0
        with file.open("w") as lines:
            for texts in _texts(examples):
                tokens = tokenise(texts)
                keys = pa.LargeListArray.from_arrays(
                    tokens.offsets, pa.array(tokens.folded).cast(pa.string())
                )
                lines.write(
                    "\n".join(pc.binary_join(keys.cast(pa.list_(pa.string())), " ").to_pylist())
                    + "\n"
                )
                n_tokens += len(tokens.folded)
                if n_tokens >= _MAX_TOKENS:
                    break
        learnt = Word2Vec(
            corpus_file=str(file),
            vector_size=dim,
            window=3,
            min_count=min(3, 1 + n_tokens // 1000),
            max_final_vocab=max_words,
            epochs=int(np.clip(2 * _MAX_TOKENS // n_tokens, 1, _MAX_PASSES)),
            seed=seed,
            workers=1,  # With more, the same seed gives other vectors.
        ).wv
    return np.array(learnt.index_to_key, np.int64), learnt.vectors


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
