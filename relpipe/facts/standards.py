"""The one rule that gives a fact its probability, and accepts it or not.

It works on Arrow tables with the columns of `facts`. Spark maps it, and `extract` calls it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import Score
from relpipe.facts.calibration import Curves, Signs, at_its_word, calibrate, log_odds
from relpipe.facts.correction import Correction
from relpipe.facts.precisions import threshold_for
from relpipe.models.model import Card

type Facts = pa.Table
"""With `pair_in_kb`, `role_fit` and the `HEAVIEST` columns too, for `Standards.rated`."""

HEAVIEST = {name: f"heaviest_{name}" for name in ("support", "relation", "checked")}
"""Of the listed facts with this head, tail and first sentence, the greatest in this order."""

# Taken from the log-odds of a fact that the KB contradicts, and of one that is outweighed.
_CONFLICT, _OUTWEIGHED = 1.5, 2.0
# The most that `role_fit` moves the log-odds, since a KB may know nothing of an entity.
_MAX_ROLE_FIT = 1.5


@dataclass(frozen=True)
class Standards:
    relations: Sequence[str]
    curves: Curves
    correction: Correction
    threshold: float
    min_support: float

    @classmethod
    def usual(cls, card: Card, relations: Sequence[str], settings: Score) -> Standards:
        """For a model that has not been measured on the lake."""
        if card.settings.kind == "sentences":
            curves = at_its_word(len(relations))
        else:
            curves = calibrate(Signs.none(), np.zeros(0, bool), len(relations))[0]
        correction = Correction.none(len(relations), card.settings.kind)
        return cls(
            relations,
            curves,
            correction,
            threshold_for([], settings.precision),
            settings.min_support,
        )

    @classmethod
    def stored(cls, metrics: Sequence[Mapping[str, Any]], min_support: float) -> Standards | None:
        """From the rows of `relation_metrics`, if they have a calibration."""
        if not (metrics and metrics[0]["calibration"]):
            return None
        weights = [json.loads(row["calibration"]) for row in metrics]
        curves = {name: np.array([own[name] for own in weights]) for name in weights[0]}
        correction = Correction(curves.pop("reviews"), curves.pop("ceiling")[0])
        relations = [row["relation"] for row in metrics]
        return cls(relations, curves, correction, metrics[0]["threshold"], min_support)

    def columns(self, number: int) -> dict[str, Any]:
        """One relation's, in `relation_metrics`."""
        own = {name: curve[number].tolist() for name, curve in self.curves.items()}
        own |= {"reviews": self.correction.shifts[number], "ceiling": self.correction.ceiling}
        return {
            "relation": self.relations[number],
            "slope": own["slope"][0],
            "intercept": own["intercept"][0],
            "checker_weight": own["verdict"][1],
            "calibration": json.dumps(own),
        }

    def rated(self, facts: Facts) -> Facts:
        """With `outweighed_by`, `log_odds` and `probability`."""
        signs = signs_of(facts, self.relations)
        is_contradicted = _flags(pc.equal(facts["conflict"], "kb"))
        # "Was born in" also scores well as `lived_in`, but the sentence states only the former.
        is_outweighed = (facts[HEAVIEST["support"]].to_numpy() > signs.support) & ~(
            signs.checked > facts[HEAVIEST["checked"]].to_numpy()
        )
        odds = log_odds(signs, self.curves)
        odds -= _CONFLICT * is_contradicted + _OUTWEIGHED * is_outweighed
        fit = facts["role_fit"].fill_null(1).to_numpy()
        odds += np.log(fit).clip(-_MAX_ROLE_FIT, _MAX_ROLE_FIT)
        probability = self.correction.probability(signs.relation, odds)
        return _with(
            facts,
            outweighed_by=pc.if_else(is_outweighed, facts[HEAVIEST["relation"]], None),
            log_odds=odds.round(6),
            probability=probability.round(6),
        )

    def decided(self, facts: Facts) -> Facts:
        """With `accepted`, and with the `conflict` that an accepted `rival` makes."""
        probability, support, rival = (
            facts[name].to_numpy() for name in ("probability", "support", "rival")
        )
        passes = (probability >= self.threshold) & (support >= self.min_support)
        is_contested = (rival >= self.threshold) & ~_flags(facts["in_kb"])
        is_contradicted = _flags(pc.equal(facts["conflict"], "kb"))
        conflict = np.select([is_contradicted, is_contested], ["kb", "facts"], "")
        return _with(
            facts,
            accepted=pc.coalesce(facts["verdict"], pa.array(passes)),
            conflict=pa.array(conflict, pa.string(), mask=conflict == ""),
        )


def signs_of(facts: Facts, relations: Sequence[str]) -> Signs:
    number = pc.index_in(facts["relation"], pa.array(relations, pa.string())).to_numpy()
    score, support, checked = (facts[name].to_numpy() for name in ("score", "support", "checked"))
    in_kb, pair_in_kb = _flags(facts["in_kb"]), _flags(facts["pair_in_kb"])
    has_new_end = _flags(facts["head_is_new"]) | _flags(facts["tail_is_new"])
    return Signs(number, score, support, checked, in_kb, pair_in_kb, has_new_end)


def _flags(column: pa.ChunkedArray) -> np.ndarray:
    return column.fill_null(False).to_numpy().astype(bool)


def _with(facts: Facts, **columns: Any) -> Facts:
    for name, values in columns.items():
        facts = facts.set_column(
            facts.schema.get_field_index(name),
            name,
            [values] if isinstance(values, np.ndarray) else values,
        )
    return facts
