"""Evaluation figures as tables to read."""

from typing import Any

from relpipe.cli.printing import print_table

_FIGURES = {
    "auc": "AUC",
    "best_f1": "Best F1",
    "auc_names_hidden": "AUC with the names hidden",
    "auc_new_sentences": "AUC on pairs with no sentence in training",
    "auc_names_only_baseline": "AUC of a baseline on names only",
    "auc_co_occurrence_baseline": "AUC of a baseline on co-occurrence",
    "gate_passed": "Share of pairs that pass the gate",
    "gate_recall": "Share of true pairs that pass it",
    "auc_without_gate": "AUC with the gate open",
}


def evaluation(figures: dict[str, Any]) -> None:
    print(f"{figures['model_id']} on {_split(figures)}\n")
    print_table(
        ["Figure", "Value", "95% interval"],
        [
            (title, figures[key], _interval(figures.get(f"{key}_interval")))
            for key, title in _FIGURES.items()
            if key in figures
        ],
    )
    print()
    print_table(
        ["Sentences", "P@100", "P@200", "P@300", "Mean", "95% interval"],
        [
            (name.title(), at["100"], at["200"], at["300"], at["mean"], _interval(at["mean_interval"]))
            for name, at in figures["precision_at"].items()
        ],
    )
    print()
    rows = [(name, *each.values()) for name, each in figures["relations"].items() if each["facts"]]
    print_table(["Relation", "Facts", "AUC", "Best F1"], sorted(rows, key=lambda row: -row[1]))


def _split(figures: dict[str, Any]) -> str:
    left_out = figures["pairs_left_out_as_trained_on"]
    return f"{figures['split']}: {figures['pairs']:,} pairs, {figures['facts']:,} facts" + (
        f" ({left_out:,} more pairs were trained on, and are left out)" if left_out else ""
    )


def _interval(bounds: list[float] | None) -> str:
    return f"{bounds[0]:.3f}–{bounds[1]:.3f}" if bounds else ""
