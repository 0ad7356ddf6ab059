"""Measure the name tagger against its teacher on Re-DocRED's names, or teach it anew.

F1 counts exact spans, and leaves out dates and numbers. Teaching never sees Re-DocRED.
"""

import argparse
import gzip
import json
import time
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from set_scores import print_scores
from tagging.lessons import CORPORA, TEACHER, labelled, texts_of
from tagging.perceptron import lexicon_of, usual_kinds, weights_of

from relpipe.formats.tokenised import Tokenised
from relpipe.models.devices import best_device
from relpipe.models.ner import recognised
from relpipe.text import tagger
from relpipe.text.tags import OUTSIDE, tags_of_spans
from relpipe.text.tokens import Tokens, tokenise

_PASSAGES = 6_900


def teach(data: Path, lessons: Path) -> None:
    """A first tagger reads all the text, and the second knows the kinds that it gave each word."""
    texts = [text for corpus in CORPORA for text in texts_of(data, corpus)]
    tokens, tags = tagged(labelled(data, lessons, _PASSAGES))

    def weights(lexicon: tagger.Lexicon) -> dict[str, np.ndarray]:
        places, features = tagger.features_of(tokens, tokens.opens_line, lexicon)
        return weights_of(features, tagger.are_joined(places, tokens.opens_line), tags[places])

    words = lexicon_of(texts)
    first = tagger.Lexicon.of(**words)
    words["usage"] = usual_kinds(texts, tagger.Tagger(first, **weights(first)))
    np.savez_compressed(tagger.FILE, **words, **weights(tagger.Lexicon.of(**words)))


def tagged(passages: list[dict]) -> tuple[Tokens, np.ndarray]:
    tokens = tokenise([passage["text"] for passage in passages])
    names = [
        (origin + start, origin + end, kind)
        for passage, origin in zip(passages, tokens.text_starts, strict=False)
        for start, end, kind in passage["names"]
    ]
    return tokens, tags_of_spans(*np.array(names).T, tokens)


def measure(data: Path, part: slice) -> None:
    documents = json.loads(gzip.decompress((data / "redocred/dev_revised.json.gz").read_bytes()))
    texts, truth = [], set()
    for number, document in enumerate(documents[part]):
        sentences = [Tokenised(tokens) for tokens in document["sents"]]
        starts = np.cumsum([0, *(len(sentence.text) + 1 for sentence in sentences)]).tolist()
        texts.append("\n".join(sentence.text for sentence in sentences))
        for given in chain(*document["vertexSet"]):
            if given["type"] not in ("TIME", "NUM"):
                span = sentences[given["sent_id"]].span(*given["pos"])
                truth.add((number, *(at + starts[given["sent_id"]] for at in span)))
    tokens, found = tokenise(texts), {}
    for name, tags_of in {"relpipe's tagger": tagger.tagger().tags, TEACHER: _teachers}.items():
        tags_of(tokenise(texts[:1]), tokenise(texts[:1]).opens_line)
        began = time.process_time()
        tags = tags_of(tokens, tokens.opens_line)
        rate = tokens.opens_line.sum() / (time.process_time() - began)
        found[f"{name}, {rate:,.0f} sentences a CPU second"] = _spans(tags, tokens)
    print_scores(found, truth)


def _teachers(tokens: Tokens, opens: np.ndarray) -> np.ndarray:
    text = tokens.characters.tobytes().decode("utf-32-le")
    starts = tokens.start[opens]
    sentences = [text[a:b] for a, b in pairwise([*starts, len(text)])]
    sentence, start, end, kind = recognised(TEACHER, sentences, best_device()).T
    return tags_of_spans(start + starts[sentence], end + starts[sentence], kind, tokens)


def _spans(tags: np.ndarray, tokens: Tokens) -> set[tuple[int, int, int]]:
    first = np.flatnonzero(tags % 2)
    others = np.flatnonzero(np.append((tags % 2 == 1) | (tags == OUTSIDE), True))
    last = others[np.searchsorted(others, first, "right")] - 1
    text = np.searchsorted(tokens.offsets, first, "right") - 1
    origin = tokens.text_starts[text]
    return set(zip(text, tokens.start[first] - origin, tokens.end[last] - origin, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--teach", type=Path, metavar="FILE", help="keeps the teacher's names")
    parser.add_argument("--tuning", action="store_true", help="use the documents kept for tuning")
    options = parser.parse_args()
    if options.teach:
        teach(options.data, options.teach)
    measure(options.data, slice(100) if options.tuning else slice(300, None))


if __name__ == "__main__":
    main()
