"""Line charts as coordinates, which the page's template draws as SVG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 300, 190
_MAX_POINTS = 200


class Chart(NamedTuple):
    title: str
    x_name: str
    note: str
    points: list[tuple[float, float, str]]  # each with its tooltip
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def chart(
    title: str,
    x_name: str,
    note: str,
    x: Sequence[float] | np.ndarray,
    y: Sequence[float] | np.ndarray,
    shares: bool = False,
) -> Chart:
    """With `shares`, both axes run from 0 to 1. Otherwise x starts at 1, and y fits the values."""
    kept = np.unique(np.linspace(0, len(x) - 1, _MAX_POINTS).round().astype(int))
    xs, ys = np.asarray(x, float)[kept], np.asarray(y, float)[kept]
    if shares:
        x_marks = y_marks = np.linspace(0, 1, 6)
    else:
        x_marks, y_marks = np.unique(np.linspace(1, max(2, xs.max()), 5).round()), _round_marks(ys)

    def placed(values: np.ndarray, marks: np.ndarray, ends: tuple[int, int]) -> list[float]:
        return np.interp(values, marks[[0, -1]], ends).round(1).tolist()

    def ticks(marks: np.ndarray, ends: tuple[int, int]) -> list[tuple[float, str]]:
        return list(zip(placed(marks, marks, ends), (f"{m:,.6g}" for m in marks), strict=True))

    across, up = (0, WIDTH), (HEIGHT, 0)
    tips = (f"{x_name} {round(a, 3):,g}: {b:.3g}" for a, b in zip(xs, ys, strict=True))
    points = list(zip(placed(xs, x_marks, across), placed(ys, y_marks, up), tips, strict=True))
    return Chart(title, x_name, note, points, ticks(x_marks, across), ticks(y_marks, up))


def _round_marks(values: np.ndarray) -> np.ndarray:
    spread = max(np.ptp(values), 1e-3)
    power = 10 ** np.floor(np.log10(spread / 4))
    step = next(n * power for n in (1, 2, 5, 10) if spread / (n * power) <= 5)
    first = np.floor(values.min() / step)
    return np.arange(first, max(first + 1, np.ceil(values.max() / step)) + 1) * step
