"""From scores to probabilities, and from a wanted precision to a threshold for each relation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_SHARED_SPREAD = np.array([0.5, 1.0])  # how far slope and intercept may be expected to move
_OWN_SPREAD = np.array([0.2, 0.5])  # and one relation's, from those of all
_EDGE = 1e-6


class Judged(NamedTuple):
    relation: np.ndarray  # [facts] numbers
    score: np.ndarray
    is_true: np.ndarray


class Calibration(NamedTuple):
    """One relation's. Its probability is a logistic function of the score's log-odds."""

    slope: float = 1
    intercept: float = 0
    threshold: float = 1
    support: int = 0  # validation facts at or above the threshold
    expected_precision: float | None = None
    kb_precision: float | None = None  # the share of those that the KB holds

    def probability(self, score: np.ndarray | float) -> np.ndarray:
        return _sigmoid(self.slope * _log_odds(score) + self.intercept)


def calibrate(
    n_relations: int, validation: Judged, reviewed: Judged, precision: float, floor: float
) -> list[Calibration]:
    """Fit to the KB's verdicts on validation pairs, and then let people's verdicts correct that."""
    curves = np.tile([1.0, 0.0], (n_relations, 1))
    for judged in (validation, reviewed):
        curves = _refitted(curves, judged)
    return [
        _thresholded(Calibration(*curve), validation, validation.relation == n, precision, floor)
        for n, curve in enumerate(curves.tolist())
    ]


def _refitted(curves: np.ndarray, judged: Judged) -> np.ndarray:
    """Each curve moves by a shared step and its own. With few facts, the prior keeps that small."""
    x = np.column_stack([_log_odds(judged.score), np.ones(len(judged.score))])
    shared, own = np.zeros(2), np.zeros_like(curves)

    def summed(values: np.ndarray) -> np.ndarray:
        totals = np.zeros((len(curves), *values.shape[1:]))
        np.add.at(totals, judged.relation, values)
        return totals

    for _ in range(50):  # Newton's method, with each relation's own step eliminated
        p = _sigmoid((x * (curves + shared + own)[judged.relation]).sum(1))
        gradient = summed(x * (p - judged.is_true)[:, None])
        hessian = summed(x[:, :, None] * x[:, None] * (p * (1 - p))[:, None, None])
        own_gradient = (gradient + own / _OWN_SPREAD**2)[:, :, None]
        inverse = np.linalg.inv(hessian + np.diag(_OWN_SPREAD**-2))
        shared_step = np.linalg.solve(
            (hessian - hessian @ inverse @ hessian).sum(0) + np.diag(_SHARED_SPREAD**-2),
            (gradient - (hessian @ inverse @ own_gradient)[..., 0]).sum(0)
            + shared / _SHARED_SPREAD**2,
        )
        own_step = (inverse @ (own_gradient - hessian @ shared_step[:, None]))[..., 0]
        size = np.abs(shared_step + own_step).max(initial=0)
        shared, own = shared - shared_step / max(1, size), own - own_step / max(1, size)
        if size < 1e-9:
            break
    return np.maximum(curves + shared + own, [0.05, -np.inf])  # A higher score is never worse.


def _thresholded(
    curve: Calibration, validation: Judged, rows: np.ndarray, precision: float, floor: float
) -> Calibration:
    """The lowest score down to which the validation facts' mean probability is `precision`."""
    order = np.argsort(-validation.score[rows], kind="stable")
    scores, is_true = validation.score[rows][order], validation.is_true[rows][order]
    probability = curve.probability(scores)
    enough = np.count_nonzero(np.cumsum(probability - precision) >= 0)
    # A fact that is this likely needs no others to make up for it.
    threshold = float(_sigmoid((_log_odds(precision) - curve.intercept) / curve.slope))
    if enough:
        threshold = min(threshold, float(scores[enough - 1]) - 1e-4)  # clear of rounding noise
    threshold = round(max(threshold, floor), 6)
    above = scores >= threshold
    if not above.any():
        return curve._replace(threshold=threshold)
    figures = int(above.sum()), float(probability[above].mean()), float(is_true[above].mean())
    return Calibration(curve.slope, curve.intercept, threshold, *figures)


def judged(rows: Sequence[tuple[int, float, bool]]) -> Judged:
    relation, score, is_true = np.array(sorted(rows), float).reshape(-1, 3).T
    return Judged(relation.astype(int), score, is_true)


def _log_odds(probability: np.ndarray | float) -> np.ndarray:
    clipped = np.clip(probability, _EDGE, 1 - _EDGE)
    return np.log(clipped / (1 - clipped))


def _sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(log_odds / 2)) / 2
