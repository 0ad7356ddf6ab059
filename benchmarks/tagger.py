"""Measure the name tagger against its teacher on Re-DocRED's names, or teach it anew.

F1 counts exact spans, and leaves out dates and numbers. Teaching never sees Re-DocRED.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
from set_scores import print_scores
from tagging.lessons import CORPORA, TEACHER, labelled, texts_of
from tagging.perceptron import lexicon_of, weights_of

from relpipe.formats.batches import read_batches
from relpipe.formats.files import find_files
from relpipe.formats.records import Document
from relpipe.models.devices import best_device
from relpipe.models.ner import recognised
from relpipe.text import tagger
from relpipe.text.tokens import Tokens, tokenise

_PASSAGES = 12_000


def teach(data: Path, lessons: Path) -> None:
    lexicon = lexicon_of([text for corpus in CORPORA for text in texts_of(data, corpus)])
    tokens, tags = tagged(labelled(data, lessons, _PASSAGES))
    places, features = tagger.features_of(tokens, tokens.opens_line, tagger.Lexicon.of(**lexicon))
    is_joined = tagger.are_joined(places, tokens.opens_line)
    np.savez_compressed(tagger.FILE, **lexicon, **weights_of(features, is_joined, tags[places]))


def tagged(passages: list[dict]) -> tuple[Tokens, np.ndarray]:
    tokens = tokenise([passage["text"] for passage in passages])
    names = [
        (origin + start, origin + end, kind)
        for passage, origin in zip(passages, tokens.text_starts, strict=False)
        for start, end, kind in passage["names"]
    ]
    return tokens, tagger.tags_of_spans(*np.array(names).T, tokens)
