"""Choosing each relation's phrase, by how well the checker then tells KB facts from false ones."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relpipe.checker.questions import Ask, Question, question

# The cases that each round adds, and the phrases that take part in it.
_ROUNDS = ((10, 6), (30, 2))
_HANDICAP = 0.1  # of all but the likeliest candidate, as so few cases leave much to luck


class Probe(NamedTuple):
    """A sentence and a pair that should, or should not, give the relation."""

    sentence: str
    spans: Sequence[int]
    names: Sequence[str | None]
    holds: bool

    def asked(self, phrase: str) -> Question:
        return question(self.sentence, self.spans, self.names, phrase)


class Choice(NamedTuple):
    phrase: str
    gap: float | None  # how much more often the checker agrees on true cases than on false ones


def choose_phrases(
    candidates: Mapping[str, Sequence[str]],
    cases: Mapping[str, Sequence[Probe]],
    ask: Ask,
    budget: int,
) -> dict[str, Choice]:
    """Each relation's candidates come likeliest first, and its cases with both kinds mixed.

    Relations are tried in the order given, until the `budget` of questions would be passed.
    """
    ranked = {name: list(phrases) for name, phrases in candidates.items() if phrases}
    tried = []
    for name, phrases in ranked.items():
        cost = sum(n_cases * min(n_phrases, len(phrases)) for n_cases, n_phrases in _ROUNDS)
        if len({case.holds for case in cases[name]}) == 2 and cost <= budget:
            tried.append(name)
            budget -= cost

    verdicts: dict[Question, float] = {}
    gaps: dict[str, float] = {}
    seen = 0
    for n_cases, n_phrases in _ROUNDS:
        asked = [
            case.asked(phrase)
            for name in tried
            for phrase in ranked[name][:n_phrases]
            for case in cases[name][seen : seen + n_cases]
        ]
        verdicts.update(zip(asked, ask(asked), strict=True))
        seen += n_cases
        for name in tried:
            found = {p: _gap(cases[name][:seen], p, verdicts) for p in ranked[name][:n_phrases]}
            merit = {p: gap - _HANDICAP * (p != candidates[name][0]) for p, gap in found.items()}
            ranked[name] = sorted(merit, key=merit.__getitem__, reverse=True)
            gaps[name] = found[ranked[name][0]]
    return {name: Choice(phrases[0], gaps.get(name)) for name, phrases in ranked.items()}


def _gap(cases: Sequence[Probe], phrase: str, verdicts: Mapping[Question, float]) -> float:
    holds = np.array([case.holds for case in cases])
    # A checker gives 0.9 to much that a sentence only suggests, so only a sure yes counts fully.
    agrees = np.array([verdicts[case.asked(phrase)] for case in cases]) ** 12
    return float(agrees[holds].mean() - agrees[~holds].mean())
