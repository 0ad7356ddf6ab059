"""How many new facts each threshold would accept, at what precision, and which one to choose.

This is the table `precisions`. With it, a change of `score.precision` needs no look at a fact.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from relpipe.facts.correction import Correction

BANDS = 200  # of probability. Thresholds lie at their lower ends.
ENOUGH = 20
"""Held-out KB facts that were found, and verdicts. With fewer, no precision is promised."""
_ENOUGH_FOR_A_RELATION = 5
_FIGURES = ("expected_precision", "precision_low", "precision_high", "kb_precision")

Row = dict[str, Any]
NOTHING: Row = {"facts": 0, "support": 0} | dict.fromkeys(_FIGURES)


class Bands(NamedTuple):
    """Each is [relations, BANDS]."""

    facts: np.ndarray  # unreviewed ones that the KB lacks
    log_odds: np.ndarray  # their mean
    held_out: np.ndarray
    held_out_in_kb: np.ndarray


def band_of(probability: np.ndarray) -> np.ndarray:
    return np.floor(probability * BANDS).clip(max=BANDS - 1).astype(int)


def tabulate(
    relations: Sequence[str], bands: Bands, corrections: Sequence[Correction], n_reviews: np.ndarray
) -> list[Row]:
    def from_top(values: np.ndarray) -> np.ndarray:
        """[1 + relations, BANDS] sums down to each band, for all relations and then for each."""
        return np.vstack([values.sum(0), values])[:, ::-1].cumsum(1)[:, ::-1]

    numbers = np.arange(len(relations))[:, None]
    facts, support, known = map(from_top, (bands.facts, bands.held_out, bands.held_out_in_kb))
    right = (
        from_top(bands.facts * each.probability(numbers, bands.log_odds)) for each in corrections
    )
    draws = np.array(list(right)) / facts.clip(min=1)
    figures = draws[0], *np.quantile(draws, [0.025, 0.975], axis=0)

    witnesses = known[:, 0] + np.append(n_reviews.sum(), n_reviews)
    is_promised = (witnesses[0] >= ENOUGH) & (witnesses >= _ENOUGH_FOR_A_RELATION)
    rows = []
    for own, band in np.argwhere(np.diff(facts + support, append=0)).tolist():
        at, is_known = (own, band), is_promised[own] and facts[own, band]
        shares = [each[at] if is_known else None for each in figures]
        shares.append(known[at] / support[at] if support[at] else None)
        rows.append(
            {"relation": [None, *relations][own], "threshold": band / BANDS}
            | {
                "facts": int(facts[at]),
                "support": int(support[at]),
                "is_measured": bool(is_promised[own]),
            }
            | {
                name: share and round(float(share), 4)
                for name, share in zip(_FIGURES, shares, strict=True)
            }
        )
    return rows


def threshold_for(rows: Sequence[Mapping[str, Any]], precision: float) -> float:
    """The lowest down to which the facts' mean probability is `precision`.

    Sure facts never make up for one that is more likely wrong than right. Where nothing is
    promised, they make up for none. If the probabilities then rest on the CNN alone, each fact may
    have only half the chance of error that `precision` allows.
    """
    if not is_promised(rows):
        return precision if any(row["is_checked"] for row in rows) else (1 + precision) / 2
    enough = (
        row["threshold"]
        for row in rows
        if row["relation"] is None and (row["expected_precision"] or 0) >= precision
    )
    return min(precision, max(0.5, min(enough, default=1)))


def at_threshold(rows: Iterable[Mapping[str, Any]], threshold: float) -> dict[str | None, Row]:
    """The figures of each relation that has any, and under None those of all."""
    above = sorted((r for r in rows if r["threshold"] >= threshold), key=lambda r: -r["threshold"])
    return {row["relation"]: {n: row[n] for n in NOTHING} for row in above}


def choices(rows: Sequence[Mapping[str, Any]], asked: float) -> list[Row]:
    """What some usual precisions, and the one that was `asked` for, would give."""
    overall = [row for row in rows if row["relation"] is None]
    return [
        {"precision": precision}
        | at_threshold(overall, threshold_for(overall, precision)).get(None, NOTHING)
        for precision in sorted({0.6, 0.7, 0.8, 0.9, 0.95, asked})
    ]


def is_promised(rows: Iterable[Mapping[str, Any]]) -> bool:
    return any(row["is_measured"] for row in rows)
