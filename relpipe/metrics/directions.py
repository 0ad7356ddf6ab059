"""Labels that say which way a relation runs, as SemEval's `Cause-Effect(e2,e1)` does."""

from collections.abc import Sequence

FORWARD, BACKWARD = "(e1,e2)", "(e2,e1)"


def undirected(label: str) -> str:
    return label.removesuffix(FORWARD).removesuffix(BACKWARD)


def mirrored(label: str) -> str:
    """Return the label of the same sentence with its entities swapped."""
    return undirected(label) + (BACKWARD if label.endswith(FORWARD) else FORWARD)


def are_directed(labels: Sequence[str]) -> bool:
    return bool(labels) and all(label.endswith((FORWARD, BACKWARD)) for label in labels)
