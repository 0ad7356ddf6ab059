"""The pictures of `relpipe explain`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from relpipe.evaluation.outcome import Case
from relpipe.metrics import headline
from relpipe.models.attribution import Weighed

_FOR, _AGAINST = "#e8710a", "#1a73e8"
_COLUMNS, _MARGIN, _MAX_LINES = 100, 11, 6  # in characters of a fixed-width font
_POINTS = 9
_CHARACTER, _LINE = _POINTS * 0.602 / 72, 0.23  # inches


def draw_cases(cases: Sequence[Case], title: str) -> Figure:
    """Draw sentences with each word shaded by its weight."""
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
    axes.text(1, 1, title, size=12, weight="bold")
    legend = "Entities are underlined. Orange words count for the relation, and blue against it."
    axes.text(1, 2, legend if cases else "There are none.", size=_POINTS, color="0.4")
    line = 2.0
    for case in cases:
        line += 1.7
        axes.text(1, line, case.title, size=_POINTS + 1, weight="bold")
        for note, words in case.sentences:
            axes.text(_MARGIN - 1, line + 1.15, note, size=_POINTS, color="0.4", ha="right")
            line = _draw_words(axes, words, line + 1.15)
    axes.set(xlim=(0, _MARGIN + _COLUMNS + 2), ylim=(line + 1, -0.3))
    figure.set_size_inches((_MARGIN + _COLUMNS + 2) * _CHARACTER, (line + 1.3) * _LINE)
    return figure


def _draw_words(axes: Any, words: Weighed, line: float) -> float:
    """Draw one sentence, and return the last line used."""
    strengths = words.weights / max(np.abs(words.weights).max(initial=0), 1e-9)
    line_start, last_line = 0, line + _MAX_LINES - 1
    for (start, end), role, strength in zip(words.words, words.roles, strengths, strict=True):
        if end - line_start > _COLUMNS:
            if line >= last_line:
                break
            line_start, line = start, line + 1
        left, colour = _MARGIN + start - line_start, _FOR if strength > 0 else _AGAINST
        shade = Rectangle((left, line - 0.65), end - start, 0.88, alpha=0.8 * abs(strength), lw=0)
        axes.add_patch(shade).set_color(colour)
        axes.text(left, line, words.text[start:end], size=_POINTS, family="monospace")
        if role:
            axes.plot([left, left + end - start], [line + 0.2] * 2, color="black", lw=1.2)
    return line


def draw_trigrams(trigrams: Mapping[str, Sequence[tuple[str, float]]]) -> Figure:
    n_rows = max(1, math.ceil(len(trigrams) / 4))
    figure = Figure(figsize=(11, 0.5 + 1.5 * n_rows), layout="constrained")
    figure.suptitle("The trigrams that count most for each relation", weight="bold")
    for number, (relation, found) in enumerate(trigrams.items(), 1):
        axes = figure.add_subplot(n_rows, 4, number, frameon=False, xticks=[], yticks=[])
        axes.barh(range(len(found)), [share for _, share in found], color=_FOR, alpha=0.35)
        for place, (trigram, share) in enumerate(found):
            axes.text(0.003, place, f"{share:4.0%} {trigram[:27]}", va="center", size=_POINTS)
        axes.set(ylim=(5.6, -0.6), xlim=(0, max(0.3, found[0][1])))
        axes.set_title(relation, size=_POINTS + 1, weight="bold", loc="left")
    return figure


def draw_epochs(epochs: Sequence[Mapping[str, Any]], title: str) -> Figure:
    figure = Figure(figsize=(8.5, 3.2), layout="constrained")
    figure.suptitle(title, weight="bold")
    series = {
        f"Validation {headline(epochs[0])[0]}": [headline(epoch)[1] for epoch in epochs],
        "Training loss": [epoch["loss"] for epoch in epochs],
    }
    for axes, (name, values) in zip(figure.subplots(1, 2), series.items(), strict=True):
        axes.plot([epoch["epoch"] for epoch in epochs], values, marker="o", ms=4, color=_FOR)
        axes.set(xlabel="Epoch", ylabel=name)
        axes.locator_params("x", integer=True)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure
