"""Held-out evaluation of rankings."""

from collections.abc import Mapping, Sequence
from typing import Any


def headline(figures: Mapping[str, Any]) -> tuple[str, float | None]:
    """Return the name and value of the metric used for model selection."""
    return ("macro-F1", figures["macro_f1"]) if "macro_f1" in figures else ("AUC", figures["auc"])


def best_epoch(history: Sequence[Mapping[str, Any]]) -> int:
    """Return the best epoch, from 1. A later epoch wins a tie, or a gap within its `auc_error`."""
    figures = [headline(epoch)[1] or 0 for epoch in history]
    return max(
        (
            n
            for n, epoch in enumerate(history, 1)
            if figures[n - 1] + epoch.get("auc_error", 0) >= max(figures)
        ),
        default=0,
    )
