"""The odds that a fact is right, from the model's scores and the checker's verdict, without labels.

A right fact is often missing from the KB, so the share of some facts that the KB holds is not
their precision. It is their precision times the KB's coverage, and both are fitted. The KB alone
cannot tell the two apart, so the priors carry much of the weight. docs/facts.md has the method.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import special
from torch import Tensor
from torch.nn.functional import logsigmoid

from relpipe.facts.posterior import Term, Weights, fit

# Each weight's mean and spread, from labelled facts of Wikipedia, Re-DocRED and BC5CDR.
_UNREAD = {"intercept": (-1.25, 0.15), "slope": (0.25, 0.05), "support": (0.5, 0.05)}
_READ = {
    "intercept": (-0.75, 0.1),
    "slope": (0.6, 0.05),
    "support": (0.25, 0.05),
    "verdict": (0.9, 0.04),
}
_OWN_SPREADS = {"intercept": 0.3, "verdict": 0.2}  # of one relation's from those of all
# A verdict's log-odds, and the evidence that it is worth. A checker gives 0.9 to much that a
# sentence only suggests.
_WORTH_OF_VERDICTS = ([-4, 0, 2, 3, 4, 5, 6.5], [-3, -2, -1.2, -0.7, 0, 1.1, 2])
_EDGE = 1e-3  # Closer to 0 or 1 than this, a score says nothing more.
_USUAL_COVERAGE = 0.5  # of the KBs that the priors come from
_UNSTATED = (
    0.12  # how often the KB has a fact that its sentence does not state, against one that does
)
_CLEAR_GAP, _GAP_PRIOR_FACTS = 0.1, 10
_WEIGHTS_OF_EASE = 0.6, 0.2  # for unread facts, and for those that the checker read
LEAST_SCORE = 0.1
"""Calibration sees every finding down to this score, whatever `score.min_score` lists."""


class Signs(NamedTuple):
    """What is known of some facts: a value for each."""

    relation: np.ndarray  # numbers
    score: np.ndarray
    support: np.ndarray
    checked: np.ndarray  # the checker's verdict on its first sentence, or NaN
    in_kb: np.ndarray
    pair_in_kb: np.ndarray  # whether the KB has some other fact of the two entities
    has_new_end: np.ndarray  # whether the KB lacks one of them

    @classmethod
    def none(cls) -> Signs:
        return cls(*(np.zeros(0, kind) for kind in (int, float, float, float, bool, bool, bool)))

    def take(self, which: np.ndarray) -> Signs:
        return Signs(*(values[which] for values in self))

    def features(self) -> dict[str, np.ndarray]:
        score, support = (special.logit(s.clip(_EDGE, 1 - _EDGE)) for s in self[1:3])
        verdict = np.interp(special.logit(np.nan_to_num(self.checked)), *_WORTH_OF_VERDICTS)
        features = {"intercept": np.ones(len(score)), "slope": score, "support": support}
        return features | {"verdict": verdict}

    def standing(self) -> np.ndarray:
        """2 if the KB has the fact, 1 if another of the pair, 3 if it lacks an entity, else 0."""
        return np.select([self.in_kb, self.pair_in_kb, self.has_new_end], [2, 1, 3])


Curves = dict[str, np.ndarray]
"""Each sign's weight in the log-odds: [relations, 2], for facts that the checker has not read and
those that it has. That of `kb` has a further axis, for `Signs.standing`."""


def log_odds(signs: Signs, curves: Curves) -> np.ndarray:
    own = signs.relation, (~np.isnan(signs.checked)).astype(int)
    odds = sum(values * curves[name][own] for name, values in signs.features().items())
    return odds + curves["kb"][(*own, signs.standing())]


def at_its_word(n_relations: int) -> Curves:
    """Curves for a model trained on labelled sentences, whose score is already a probability."""
    curves = {name: np.full((n_relations, 2), float(name == "slope")) for name in _READ}
    return curves | {"kb": np.zeros((n_relations, 2, 4))}


def calibrate(signs: Signs, is_held_out: np.ndarray, n_relations: int) -> list[Curves]:
    """The likeliest curves, and then others that fit nearly as well.

    Only facts that are `is_held_out` are compared with the KB, as the model learnt the others.
    """
    is_read = ~np.isnan(signs.checked)
    trust = _trust(signs.take(is_held_out & is_read))
    shifts = _ease(signs.score[is_held_out]) * np.array(_WEIGHTS_OF_EASE)
    unread = _fitted_to_kb(_UNREAD, shifts[0], signs.take(is_held_out), n_relations)
    read = _fitted_to_kb(_READ, shifts[1], signs.take(is_held_out & is_read), n_relations)
    curves = [_joined(*both, trust) for both in zip(unread, read, strict=True)]
    # The checker's verdicts also correct the curves for the facts that it did not read.
    moves = _moves_to_checker(signs.take(is_read & ~signs.in_kb), curves[0], n_relations)
    return [each | {name: each[name] + moves[name] for name in moves} for each in curves]


def _ease(scores: np.ndarray) -> float:
    """The log-odds of a high score. A model that is seldom unsure is also less often wrong."""
    high, middling = (scores >= 0.5).sum(), (scores < 0.5).sum()
    return float(np.log((high + 3) / (middling + 3)))


def _trust(signs: Signs) -> float:
    """From 1, down to 0 for a checker that agrees no more often with KB facts than with others."""
    agrees, in_kb = signs.checked > 0.9, signs.in_kb
    n = min(in_kb.sum(), (~in_kb).sum())
    gap = agrees[in_kb].mean() - agrees[~in_kb].mean() if n else 0
    share = n / (n + _GAP_PRIOR_FACTS)
    return float(np.clip(share * gap / _CLEAR_GAP + 1 - share, 0, 1))


def _joined(unread: Curves, read: Curves, trust: float) -> Curves:
    return {
        name: np.stack([unread[name], trust * read[name] + (1 - trust) * unread[name]], 1)
        for name in read
    }


def _fitted_to_kb(
    priors: Mapping[str, tuple[float, float]], shift: float, signs: Signs, n_relations: int
) -> list[Curves]:
    features, in_kb = signs.features(), torch.tensor(signs.in_kb)
    groups = signs.relation, n_relations
    terms = {name: Term("odds", *prior, features[name]) for name, prior in priors.items()}
    terms["intercept"] = terms["intercept"]._replace(mean=priors["intercept"][0] + shift)
    for name in priors.keys() & _OWN_SPREADS:
        terms[f"own {name}"] = Term("odds", 0, _OWN_SPREADS[name], features[name], *groups)
    terms = dict(sorted(terms.items())) | {
        "coverage": Term("coverage", 0, 1.2),
        "own coverage": Term("coverage", 0, 0.6, 1.0, *groups),
        # A KB that knows a pair tends to know all of it.
        "pair": Term("coverage", 0, 1.5, signs.pair_in_kb),
        "own pair": Term("coverage", 0, 0.5, signs.pair_in_kb, *groups),
        # The model learnt from the KB, so a high score also marks the kind of fact that it favours.
        "favour": Term("coverage", 0.2, 0.2, features["slope"] - 1),
    }

    def log_likelihood(given: dict[str, Tensor]) -> Tensor:
        right = (given["odds"] - _silence(_USUAL_COVERAGE)).sigmoid()
        listed = given["coverage"].sigmoid() * (right + (1 - right) * _UNSTATED)
        return torch.where(in_kb, listed, 1 - listed).log()

    weights = fit(terms, len(in_kb), log_likelihood)
    return [_curves(weights, draw, n_relations) for draw in range(len(weights["slope"]))]


def _curves(weights: Weights, draw: int, n_relations: int) -> Curves:
    def of(name: str) -> np.ndarray:
        parts = (weights[key][draw] for key in (name, f"own {name}") if key in weights)
        return sum(parts, np.zeros(n_relations))

    lacked = [_silence(special.expit(of("coverage") + pair)) for pair in (0, of("pair"))]
    # The KB's silence on an entity that it lacks says nothing.
    held, new = np.full(n_relations, -np.log(_UNSTATED)), np.zeros(n_relations)
    kb = np.stack([*lacked, held, new], 1) - _silence(_USUAL_COVERAGE)
    # The KB may be complete and the priors too hopeful, so a high coverage counts double.
    kb += kb.clip(max=0)
    curves = {name: of(name) for name in _READ}
    return curves | {"verdict": curves["verdict"].clip(min=0), "kb": kb}


def _silence(coverage: Any) -> Any:
    """How much the log-odds of a fact fall because a KB of this coverage lacks it."""
    return np.log((1 - coverage) / (1 - _UNSTATED * coverage))


def _moves_to_checker(read: Signs, curves: Curves, n_relations: int) -> Curves:
    """What makes the curves for unread facts agree with the checker on those that it `read`."""
    features = read.features()
    label = torch.tensor(special.expit(log_odds(read, curves)))
    blind = torch.tensor(log_odds(read._replace(checked=read.checked * np.nan), curves))
    terms = {name: Term("move", 0, 2 * prior[1], features[name]) for name, prior in _UNREAD.items()}
    terms["own intercept"] = Term("move", 0, 0.5, 1.0, read.relation, n_relations)
    terms["new"] = Term("move", 0, 1, read.has_new_end)
    terms["own new"] = Term("move", 0, 0.7, read.has_new_end, read.relation, n_relations)

    def log_likelihood(given: dict[str, Tensor]) -> Tensor:
        odds = blind + given["move"]
        return label * logsigmoid(odds) + (1 - label) * logsigmoid(-odds)

    weights = fit(terms, len(label), log_likelihood)
    moves, kb = _curves(weights, 0, n_relations), np.zeros((n_relations, 2, 4))
    kb[:, 0, 3] = weights["new"][0] + weights["own new"][0]
    return {name: moves[name][:, None] * [1, 0] for name in _UNREAD} | {"kb": kb}
