"""Word vectors learnt from the training corpus, with gensim's word2vec."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from relpipe.config import DATASET_CORPUS
from relpipe.text.tokens import tokenise
from relpipe.training.examples import Examples, marked_text

_MAX_TOKENS = 30_000_000  # Passes are added until about this many have been read.
_MAX_PASSES = 10


def corpus_vectors(
    examples: Examples, dim: int, seed: int, max_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Word keys and their vectors."""
    from gensim.models import Word2Vec

    with examples.lake.scratch() as scratch:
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
    corpus = lake.notes("examples", examples.version)["corpus"]
    if corpus == DATASET_CORPUS:  # A benchmark's held-out text stays unread.
        yield from (list(marked_text(batch).texts) for batch in examples.batches("train"))
        return
    for file in sorted(lake.files("sentences", lake.version("sentences"), corpus=corpus)):
        for batch in pq.ParquetFile(file).iter_batches(16384, columns=["text"]):
            yield batch["text"].to_pylist()
