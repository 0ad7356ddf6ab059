"""From a sample of a lake's facts, and its reviews, to the standards that judge them all."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from relpipe.config import Kind, Score
from relpipe.facts.calibration import at_its_word, calibrate
from relpipe.facts.correction import Reviewed, corrections
from relpipe.facts.precisions import BANDS, ENOUGH, Bands, Row, band_of, tabulate
from relpipe.facts.standards import Facts, Standards, signs_of


class Measurement:
    def __init__(
        self,
        sample: Facts,
        reviews: pa.Table,
        relations: Sequence[str],
        kind: Kind,
        settings: Score,
    ) -> None:
        """`sample` also has `is_held_out`. `reviews` has `relation`, `log_odds` and `verdict`."""
        signs = signs_of(sample, relations)
        self._n_read = int(np.isfinite(signs.checked).sum())
        is_held_out = sample["is_held_out"].to_numpy().astype(bool)
        curves = [at_its_word(len(relations))]
        if kind == "bags":
            curves = calibrate(signs, is_held_out, len(relations))
        number = np.array([relations.index(name) for name in reviews["relation"].to_pylist()], int)
        reviewed = Reviewed(
            number, reviews["log_odds"].to_numpy(), reviews["verdict"].to_numpy().astype(bool)
        )
        self.n_reviews = np.bincount(number, minlength=len(relations))
        self._corrections = corrections(reviewed, curves, kind)
        likeliest = {name: curve.round(4) for name, curve in curves[0].items()}
        self.standards = Standards(
            relations, likeliest, self._corrections[0], settings.precision, settings.min_support
        )
        self._held_out = sample.filter(
            pa.array(is_held_out & (signs.support >= settings.min_support))
        )

    def precisions(self, new: pa.Table) -> list[Row]:
        """`new` has `relation` and `band`, with the number of `facts` and their mean `log_odds`."""
        relations, held_out = self.standards.relations, self._held_out
        bands = Bands(*np.zeros((len(Bands._fields), len(relations), BANDS)))
        for row in new.to_pylist():
            at = relations.index(row["relation"]), row["band"]
            bands.facts[at], bands.log_odds[at] = row["facts"], round(row["log_odds"], 4)

        signs, column = signs_of(held_out, relations), held_out.schema.get_field_index("in_kb")
        as_new = held_out.set_column(column, "in_kb", [np.zeros(len(held_out), bool)])
        where = signs.relation, band_of(self.standards.rated(as_new)["probability"].to_numpy())
        np.add.at(bands.held_out, where, 1)
        np.add.at(bands.held_out_in_kb, where, signs.in_kb)
        rows = tabulate(relations, bands, self._corrections, self.n_reviews)
        return [row | {"is_checked": self._n_read >= ENOUGH} for row in rows]
