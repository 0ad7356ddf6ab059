"""The checker's part in training: a phrase for each relation, and labels for facts the KB lacks.

A quickly trained scout points out the few sentences that are worth the checker's time.
"""

from collections.abc import Mapping
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from relpipe.checker import wording
from relpipe.checker.phrases import Choice, Probe, choose_phrases
from relpipe.checker.questions import Ask
from relpipe.config import DATASET_CORPUS
from relpipe.facts.reading import HARDLY, SURELY
from relpipe.facts.traits import Fact
from relpipe.models.batch import Bags, concatenate
from relpipe.models.model import Model
from relpipe.ragged import row_of_each_value
from relpipe.training.examples import Examples, featurised, marked_text
from relpipe.training.labels import relabelled
from relpipe.training.pool import Pool
from relpipe.training.prospecting import Finds, Prospector
from relpipe.training.quick import trained_quickly

_MAX_BAGS = 200_000  # A random sample, since the table's order is shuffled.
_SCOUT = {"epochs": 3, "adversarial": 0, "transformer": False, "batch_size": 128}
_PHRASE_SHARE, _LABEL_SHARE, _PROSPECTING_SHARE = 0.25, 0.35, 0.4  # of the budget, at most
_CASES = 20  # true ones for each relation, and as many false
_CONFUSABLE = 200  # other relations' sentences that the false cases are drawn from
_WORTH_READING = 0.2  # the scout's least score
_LEAST_GAP = 0.4  # Under this, the model would only learn the checker's mistakes.
_LEAST_THIN_GAP = 0.05
_THIN = 100  # A relation with fewer positive bags learns mostly from its phrase.
_SCOUTS_BAGS = 20_000  # of the KB's, in each round of prospecting


class Lesson(NamedTuple):
    phrases: dict[str, str]
    labels: dict[Fact, bool]
    finds: Finds | None = None


def prepare_lesson(
    examples: Examples,
    model: Model,
    given: Mapping[str, str],
    names: Mapping[str, str],
    ask: Ask,
    budget: int,
    has_new_entities: bool,
) -> Lesson:
    """`given` are the user's phrases, `names` the entities', and `budget` the most questions."""
    scouted = _Scouted(examples, model, names)
    choices = scouted.phrases(given, ask, int(_PHRASE_SHARE * budget))
    phrases = {relation: choice.phrase for relation, choice in choices.items()}
    if not model.card.settings.has_unlabelled:  # Other losses take the KB at its word.
        return Lesson(phrases, {})
    sizes = zip(scouted.relations, scouted.bags.labels.sum(0), strict=True)
    thin = {relation for relation, n in sizes if n < _THIN}
    # So few triples cannot show a phrase to be bad. They can show which way round it goes.
    directed = {r for r, c in choices.items() if (c.gap or 0) >= _LEAST_THIN_GAP}
    trusted = {relation: phrases[relation] for relation in sorted(thin & {*given, *directed})}
    readable = {r: c.phrase for r, c in choices.items() if (c.gap or 0) >= _LEAST_GAP}
    labels, finds = scouted.labels(readable, ask, int(_LABEL_SHARE * budget)), None
    wanted = trusted | readable if has_new_entities else trusted
    if wanted and budget and examples.source.corpus != DATASET_CORPUS:
        prospector = Prospector(Pool.of(examples, model), model, names, ask)
        known = scouted.sample(labels)
        finds = prospector.finds(
            wanted,
            thin & wanted.keys(),
            scouted.scout,
            lambda found: _scout(model, concatenate([known, found])),
            int(_PROSPECTING_SHARE * budget),
        )
    return Lesson(phrases, labels, finds)


def _scout(model: Model, bags: Bags) -> Model:
    return trained_quickly(model, model.card.settings.model_copy(update=_SCOUT), bags)


class _Scouted:
    """Training bags, with the scout's view of each and of its sentences."""

    def __init__(self, examples: Examples, model: Model, names: Mapping[str, str]) -> None:
        batches = islice(examples.batches("train", size=4000), _MAX_BAGS // 4000)
        (rows,) = pa.Table.from_batches(batches).combine_chunks().to_batches()
        self.relations, self.names, self.text = model.card.relations, names, marked_text(rows)
        self.pairs = list(
            zip(rows["head_id"].to_pylist(), rows["tail_id"].to_pylist(), strict=True)
        )
        self.bags = featurised(rows, model.featuriser, self.relations)
        self.bag = row_of_each_value(self.bags.offsets)
        self.rows, self.scout = rows, _scout(model, self.bags)

    def sample(self, labels: Mapping[Fact, bool]) -> Bags:
        """Some of the bags, with `labels` added. Up to half are labelled ones."""
        bags = relabelled(self.bags, self.rows, self.relations, labels)
        is_labelled = bags.labels.any(1)
        return bags.take(
            np.r_[
                tuple(
                    np.flatnonzero(which)[: _SCOUTS_BAGS // 2]
                    for which in (is_labelled, ~is_labelled)
                )
            ]
        )

    def phrases(self, given: Mapping[str, str], ask: Ask, budget: int) -> dict[str, Choice]:
        labels, relations = self.bags.labels, np.array(self.relations)
        patterns = wording.from_sentences(
            (self.text.texts[row], self.text.spans[row].tolist(), relations[holds].tolist())
            for row, holds in zip(self.bags.offsets, labels, strict=False)
        )
        positive = np.flatnonzero(labels.any(1)[self.bag])
        weights = self._weights(positive)
        candidates, cases = {}, {}
        for column in np.argsort(-labels.sum(0), kind="stable"):
            name = self.relations[column]
            found = dict.fromkeys([*wording.from_name(name), *patterns.get(name, [])])
            candidates[name] = [given[name]] if name in given else list(found)
            cases[name] = self._cases(
                column, positive[np.argsort(-weights[:, column], kind="stable")]
            )
        return choose_phrases(candidates, cases, ask, budget)

    def labels(self, phrases: Mapping[str, str], ask: Ask, budget: int) -> dict[Fact, bool]:
        """The checker's clear verdicts on the likeliest facts that the KB lacks."""
        is_readable = np.isin(self.relations, list(phrases))
        scores = self.scout.score(self.bags) * ~self.bags.labels * is_readable
        bags, columns = np.nonzero(scores >= _WORTH_READING)
        likeliest = np.argsort(-scores[bags, columns], kind="stable")[:budget]
        bags, columns = bags[likeliest], columns[likeliest]
        if not len(bags):
            return {}
        rows = np.flatnonzero(np.isin(self.bag, bags))
        weights, bounds = self._weights(rows), np.searchsorted(rows, self.bags.offsets)
        facts, asked = [], []
        for bag, column in zip(bags, columns, strict=True):
            best = bounds[bag] + weights[bounds[bag] : bounds[bag + 1], column].argmax()
            (head, tail), relation = self.pairs[bag], self.relations[column]
            facts.append((head, relation, tail))
            asked.append(self._case(rows[best], True).asked(phrases[relation]))
        verdicts = zip(facts, ask(asked).tolist(), strict=True)
        return {fact: p >= SURELY for fact, p in verdicts if not HARDLY < p < SURELY}

    def _cases(self, column: int, rows: np.ndarray) -> list[Probe]:
        """`rows` are the sentences of positive bags, those most like the relation first.

        A false case is a true one turned round, or a sentence of another relation.
        """
        random, holds = np.random.default_rng(column), self.bags.labels[:, column]
        rows = rows[np.sort(np.unique(self.bag[rows], return_index=True)[1])]  # one for each bag
        own, others = rows[holds[self.bag[rows]]], rows[~holds[self.bag[rows]]]
        # The sentences that the scout ranks lowest seldom state the relation.
        true = random.permutation(own[: max(_CASES, 2 * len(own) // 3)])[:_CASES]
        mirrors = {self.pairs[bag][::-1] for bag in np.flatnonzero(holds)}
        is_symmetric = 2 * sum(self.pairs[bag] in mirrors for bag in self.bag[own]) > len(own)
        turned = [] if is_symmetric else [self._case(row, False, True) for row in true]
        confusable = [
            self._case(row, False)
            for row in random.permutation(others[:_CONFUSABLE])
            if self.pairs[self.bag[row]] not in mirrors
        ]
        false = chain(*zip_longest(confusable[0::2], turned, confusable[1::2]))
        mixed = zip_longest(
            (self._case(row, True) for row in true), islice(filter(None, false), _CASES)
        )
        return list(filter(None, chain(*mixed)))

    def _case(self, row: int, holds: bool, is_turned: bool = False) -> Probe:
        spans, pair = self.text.spans[row].tolist(), self.pairs[self.bag[row]]
        if is_turned:
            spans, pair = spans[2:] + spans[:2], pair[::-1]
        return Probe(self.text.texts[row], spans, [self.names.get(end) for end in pair], holds)

    def _weights(self, rows: np.ndarray) -> np.ndarray:
        """[rows, relations] how strongly each sentence alone states each relation."""
        instances = self.bags.instances.take(rows)
        weights = self.scout.sentence_scores(instances)
        if self.scout.card.settings.hide_names:
            weights *= self.scout.sentence_scores(instances.hide_names(np.ones(len(rows), bool)))
        return weights
