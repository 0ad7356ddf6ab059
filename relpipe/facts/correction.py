"""What reviewers' verdicts change in the calibration, and how uncertain it remains.

The verdicts are the only true labels. Each is one observation, against a prior that says
how far the calibration is usually out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy import special
from torch import Tensor

from relpipe.config import Kind
from relpipe.facts.calibration import Curves
from relpipe.facts.posterior import Term, fit

# Log-odds. No sign shows a wrong link, or a sentence that misleads both the model and the checker.
_CEILINGS = {"bags": 3.5, "sentences": 20.0}
_CEILING_SPREAD = 0.3
_SHARED_SPREAD, _OWN_SPREAD = 0.25, 0.4  # beyond what the fit itself leaves uncertain


class Correction(NamedTuple):
    shifts: np.ndarray  # [relations] added to the log-odds
    ceiling: float  # the probability of the very surest fact

    @classmethod
    def none(cls, n_relations: int, kind: Kind) -> Correction:
        return cls(np.zeros(n_relations), float(special.expit(_CEILINGS[kind])))

    def probability(self, relation: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        return self.ceiling * special.expit(log_odds + self.shifts[relation])


class Reviewed(NamedTuple):
    relation: np.ndarray  # [verdicts] numbers
    log_odds: np.ndarray
    verdict: np.ndarray


def corrections(reviewed: Reviewed, curves: Sequence[Curves], kind: Kind) -> list[Correction]:
    """The likeliest correction, then plausible others. `curves` come in the same order."""
    # [draws, relations] the log-odds of a middling fact that the KB lacks
    middling = np.array([(each["intercept"] + each["kb"][..., 0]).mean(1) for each in curves])
    shared = middling.mean(1, keepdims=True)
    spread, own_spread = shared.std(), (middling - shared).std(0).mean()
    terms = {
        "shift": Term("shift", 0, np.hypot(_SHARED_SPREAD, spread)),
        "own": Term(
            "shift", 0, np.hypot(_OWN_SPREAD, own_spread), 1.0, reviewed.relation, middling.shape[1]
        ),
        "ceiling": Term("ceiling", _CEILINGS[kind], _CEILING_SPREAD),
    }
    odds, verdict = torch.tensor(reviewed.log_odds).clamp(-10, 10), torch.tensor(reviewed.verdict)

    def log_likelihood(given: dict[str, Tensor]) -> Tensor:
        right = given["ceiling"].sigmoid() * (odds + given["shift"]).sigmoid()
        return torch.where(verdict, right, 1 - right).log()

    found = fit(terms, len(odds), log_likelihood)
    shifts, ceilings = found["shift"] + found["own"], special.expit(found["ceiling"][:, 0])
    return list(map(Correction, shifts.round(4), ceilings.round(6).tolist(), strict=True))
