"""Choose the unlabelled sentences that are worth sending to a slow teacher model.

Almost every pair in ordinary text is NA, so a quickly trained model first finds the likely others.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.formats.batches import FATAL, read_batches
from relpipe.formats.files import corpus_files
from relpipe.formats.records import Document
from relpipe.models.batch import Bags
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.models.ner import discovery_of
from relpipe.text.align import align, marked_pairs
from relpipe.text.name_index import open_index
from relpipe.training.examples import Examples, class_numbers, marked_text
from relpipe.training.quick import trained_quickly

_CANDIDATES_PER_CHOICE = 30
_SCOUT = {"epochs": 4, "adversarial": 0, "word_learning_rate": 0}
_USUAL = 0.9  # Candidates' length and entity gap stay within this quantile of the labelled set's.


def choose_unlabelled(
    examples: Examples, labelled: Bags, student: Model, config: Config
) -> tuple[list[str], np.ndarray]:
    """Return sentences and their spans, with about the class balance of the labelled set."""
    wanted = student.card.settings.unlabelled_sentences
    scout = trained_quickly(student, student.card.settings.model_copy(update=_SCOUT), labelled)
    texts, spans, guesses = [], [], []
    for text in _candidates(examples, student, config):
        texts += [text.texts[sentence] for sentence in text.sentence]
        spans.append(text.spans)
        guesses.append(scout.classify(scout.featuriser(text)))
        if len(texts) >= _CANDIDATES_PER_CHOICE * wanted:
            break
    if not texts:
        raise UserError("model.unlabelled: no sentence names two entities that relpipe knows")
    shares = np.bincount(class_numbers(labelled.labels)) / len(labelled.labels)
    chosen = _balanced(np.concatenate(guesses), shares, wanted)
    return [texts[row] for row in chosen], np.concatenate(spans)[chosen]


def _balanced(guesses: np.ndarray, shares: np.ndarray, wanted: int) -> np.ndarray:
    """Sample each class's share of the rows, favouring rows that are likely in that class.

    None is drawn for NA, because many of the chosen rows turn out to be NA anyway.
    """
    random, is_chosen = np.random.default_rng(0), np.zeros(len(guesses), bool)
    for column, share in enumerate(shares[1:] / shares[1:].sum(), 1):
        keys = 3 * np.log(guesses[:, column] + 1e-9) + random.gumbel(size=len(guesses))
        is_chosen[np.argsort(np.where(is_chosen, np.inf, -keys))[: round(share * wanted)]] = True
    return np.flatnonzero(is_chosen)


def _candidates(examples: Examples, student: Model, config: Config) -> Iterator[MarkedText]:
    corpus = config.model.unlabelled
    assert corpus
    index = open_index(str(examples.lake.store.local(f"indexes/{student.card.name_index}")))
    labelled = marked_text(next(examples.batches("train", size=8192)))
    max_length, max_gap = (np.quantile(sizes, _USUAL) for sizes in _sizes(labelled))
    seen = {  # Exclude validation and test sentences, even without their labels.
        _letters(text)
        for split in ("valid", "test")
        for batch in examples.batches(split)
        for text in marked_text(batch).texts
    }
    files, discovery = corpus_files(corpus), discovery_of(config, examples.lake.state.ner_commits)
    for documents in read_batches(files, Document, corpus.format):
        _refuse_unreadable(documents)
        rows = align(documents, index, config.bags, discovery).sentences.flatten()
        text = MarkedText(*marked_pairs(rows)[:3])
        keys = [_letters(each) for each in text.texts]
        is_new = np.array([key not in seen for key in keys], bool)
        seen.update(keys)
        length, gap = _sizes(text)
        usable = is_new[text.sentence] & (length <= max_length) & (gap <= max_gap)
        if student.card.is_directed:  # With directed labels, the reversed pair is a duplicate.
            usable &= text.spans[:, 0] < text.spans[:, 2]
        if usable.any():
            yield MarkedText(text.texts, text.sentence[usable], text.spans[usable])


def _sizes(text: MarkedText) -> tuple[np.ndarray, np.ndarray]:
    """Return each instance's sentence length and the gap between its entities, in characters."""
    lengths = np.array([len(each) for each in text.texts], np.int64)[text.sentence]
    return lengths, text.spans[:, 0::2].max(1) - text.spans[:, 1::2].min(1)


def _letters(text: str) -> int:
    return hash("".join(text.lower().split()))


def _refuse_unreadable(documents: pa.RecordBatch) -> None:
    severities = documents["severity"].to_pylist()
    if FATAL in severities:
        raise UserError(documents["reason"][severities.index(FATAL)].as_py())
