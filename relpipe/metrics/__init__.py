"""Held-out evaluation of rankings."""

from collections.abc import Mapping, Sequence
from typing import Any


def headline(figures: Mapping[str, Any]) -> tuple[str, float | None]:
    """Return the name and value of the metric used for model selection."""
    return ("macro-F1", figures["macro_f1"]) if "macro_f1" in figures else ("AUC", figures["auc"])


def best_epoch(history: Sequence[Mapping[str, Any]]) -> int:
    """Return the best epoch, from 1. The later epoch wins a tie, so with no metric, the last."""
    return max(
        ((headline(epoch)[1] or 0, n) for n, epoch in enumerate(history, 1)), default=(0, 0)
    )[1]
