"""The official score of SemEval-2010 Task 8, for any set of labels."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from relpipe.metrics.directions import undirected


def official_score(
    truth: Sequence[str], answers: Sequence[str | None], na_label: str
) -> dict[str, Any]:
    """Return macro-F1 and other metrics over the relations in `truth`, excluding NA.

    An answer of None is skipped. A relation's two directions count as one relation, but the wrong
    direction is a wrong answer.
    """
    given = [(t, a) for t, a in zip(truth, answers, strict=True) if a is not None]
    actual = Counter(map(undirected, truth))
    claimed = Counter(undirected(answer) for _, answer in given)
    correct = Counter(undirected(answer) for label, answer in given if answer == label)
    names = sorted(actual.keys() - {na_label})
    relations = {
        name: {"sentences": actual[name]} | _figures(correct[name], claimed[name], actual[name])
        for name in names
    }
    macro = {
        f"macro_{figure}": fmean([each[figure] for each in relations.values()] or [0])
        for figure in ("precision", "recall", "f1")
    }
    micro = _figures(*(sum(n[name] for name in names) for n in (correct, claimed, actual)))
    return (
        macro
        | {f"micro_{figure}": value for figure, value in micro.items()}
        | {
            "accuracy": correct.total() / len(truth),
            "skipped": len(truth) - len(given),
            "relations": relations,
            "confusion": _confusion(given, na_label),
        }
    )


def _figures(correct: int, claimed: int, actual: int) -> dict[str, float]:
    return {
        "precision": correct / max(1, claimed),
        "recall": correct / max(1, actual),
        "f1": 2 * correct / max(1, claimed + actual),
    }


def _confusion(given: list[tuple[str, str]], na_label: str) -> dict[str, Any]:
    """Rows are true labels and columns are answers. The diagonal excludes wrong directions."""
    names = [
        *sorted({undirected(label) for pair in given for label in pair} - {na_label}),
        na_label,
    ]
    cells = Counter((undirected(label), undirected(answer)) for label, answer in given)
    backwards = Counter(
        undirected(t) for t, a in given if t != a and undirected(t) == undirected(a)
    )
    cells.subtract({(name, name): n for name, n in backwards.items()})
    return {
        "labels": names,
        "counts": [[cells[row, column] for column in names] for row in names],
        "wrong_direction": [backwards[name] for name in names],
    }
