"""Passages of Wikipedia and Wikinews, with the names that a slow NER model finds in them."""

import json
import random
from collections.abc import Iterator
from itertools import batched, chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from relpipe.formats.batches import read_batches
from relpipe.formats.files import find_files
from relpipe.formats.records import Document
from relpipe.models.devices import best_device
from relpipe.models.ner import recognised
from relpipe.text.cleaning import clean
from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise

TEACHER = "dslim/bert-base-NER"
CORPORA = {"simplewiki": 4, "wikinews": 3, "enwiki2015": 1}  # and the passages of each in a round
_SENTENCES = 8  # from the start of a document, where names are densest
_LONGEST = 400  # characters of a sentence


def texts_of(data: Path, corpus: str) -> list[str]:
    files = find_files([str(data / corpus)], corpus)
    texts = pa.Table.from_batches(read_batches(files, Document))["text"].drop_null().to_pylist()
    random.Random(0).shuffle(texts)
    return [text for text in texts if len(text) > 80]


def labelled(data: Path, file: Path, n_passages: int) -> list[dict]:
    """Each has `text`, and `names` as start, end and kind. `file` keeps them between runs."""
    done = list(map(json.loads, file.read_text().splitlines())) if file.exists() else []
    for passages in batched(islice(_passages(data), len(done), n_passages), 256):
        names = recognised(TEACHER, list(chain(*passages)), best_device())
        first = 0
        for passage in passages:
            starts = np.cumsum([0, *(len(sentence) + 1 for sentence in passage)]).tolist()
            own = names[(names[:, 0] >= first) & (names[:, 0] < first + len(passage))].tolist()
            spans = [(starts[n - first] + a, starts[n - first] + b, k) for n, a, b, k in own]
            done.append({"text": "\n".join(passage), "names": spans})
            first += len(passage)
        file.write_text("\n".join(map(json.dumps, done)))
    return done[:n_passages]


def _passages(data: Path) -> Iterator[list[str]]:
    corpora = [batched(texts_of(data, name), n) for name, n in CORPORA.items()]
    for text in chain.from_iterable(chain.from_iterable(zip(*corpora, strict=False))):
        text = clean(text[:3000])
        tokens = tokenise([text])
        starts = tokens.start[sentence_openers([text], tokens)][: _SENTENCES + 1].tolist()
        ends = [*starts[1:], len(text)][:_SENTENCES]
        sentences = (" ".join(text[a:b].split()) for a, b in zip(starts, ends, strict=False))
        yield [sentence for sentence in sentences if len(sentence) <= _LONGEST]
