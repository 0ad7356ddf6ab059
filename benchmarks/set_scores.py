"""Precision, recall and F1 of sets of predictions."""

from collections.abc import Mapping

from relpipe.cli.printing import print_table


def print_scores(predictions: Mapping[str, set], truth: set) -> None:
    rows = []
    for name, found in predictions.items():
        right = len(found & truth)
        rows.append(
            (name, right / len(found), right / len(truth), 2 * right / (len(found) + len(truth)))
        )
    print_table([f"{len(truth):,} to find", "Precision", "Recall", "F1"], rows)
