"""OpenNRE's PCNN+ATT, configured as in OpenNRE's own NYT10 example."""

import gzip
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from relpipe.formats.files import File
from relpipe.formats.word_vectors import read_vectors

BATCH_SIZE = 160


def import_opennre() -> Any:
    np.int, np.float = int, float  # OpenNRE still uses these aliases, which NumPy has removed.
    import opennre

    return opennre


def unpacked(data: Path, split: str, folder: Path) -> str:
    """Unzip a split for OpenNRE. OpenNRE runs `eval` on each line, so give it only wikibags."""
    with (
        gzip.open(data / "wikibags" / f"{split}.jsonl.gz") as packed,
        (folder / split).open("wb") as plain,
    ):
        shutil.copyfileobj(packed, plain)
    return str(folder / split)


def relation_ids(data: Path) -> dict[str, int]:
    return json.loads((data / "wikibags" / "rel2id.json").read_text())


def framework(data: Path, folder: Path) -> Any:
    opennre = import_opennre()
    glove = data / "glove" / "glove.6B.50d.trimmed.txt.gz"
    words, vectors = zip(*read_vectors(File(str(glove), glove.name)), strict=True)
    encoder = opennre.encoder.PCNNEncoder(
        token2id={word: number for number, word in enumerate(words)},
        word2vec=np.stack(vectors),
        max_length=100,
        position_size=5,
        hidden_size=230,
        dropout=0.5,
    )
    relations = relation_ids(data)
    return opennre.framework.BagRE(
        model=opennre.model.BagAttention(encoder, len(relations), relations),
        train_path=unpacked(data, "train", folder),
        val_path=None,
        test_path=unpacked(data, "test", folder),
        ckpt=str(folder / "unused"),
        batch_size=BATCH_SIZE,
    )
