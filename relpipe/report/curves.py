"""Precision-recall curves as a picture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from relpipe.metrics.ranking import Ranking
from relpipe.report.pictures import save

_SMOOTH_FROM = 10  # Precision over fewer true facts than this is only noise.


def draw_curves(rankings: Mapping[str, Ranking], title: str, file: Path) -> None:
    figure = Figure(figsize=(8.5, 5), layout="constrained")
    axes = figure.subplots()
    for number, (name, ranking) in enumerate(rankings.items()):
        precision, recall = ranking.curve()
        hits = np.flatnonzero(ranking.correct)
        hits = hits[min(_SMOOTH_FROM, len(hits) // 10) :]
        style: dict[str, Any] = {
            "linestyle": "-" if number < 7 else "--",
            "linewidth": 1.4,
            "color": f"C{number % 7}",
        }
        axes.plot(recall[hits], precision[hits], label=f"{name}  {ranking.auc():.3f}", **style)
    axes.set(xlim=(0, 1), ylim=(0, 1.01), xlabel="Recall", ylabel="Precision", title=title)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(title="Model and AUC", loc="outside right upper", frameon=False)
    save(figure, file)
