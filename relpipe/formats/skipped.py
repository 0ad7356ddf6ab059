"""Counting what a KB's file holds beside facts and names, without a reject for each statement."""

from collections.abc import Iterator

from relpipe.formats.records import Reject

LITERAL = "the value is a literal, such as a date"
UNKNOWN_VALUE = "the value is unknown"
SAME_AS = "it says that two ids are the same entity"
PROPERTY = "it describes a property or the ontology, not an entity"
OBSOLETE = "its subject is obsolete"
BROAD_SYNONYM = "a broad synonym names a wider concept"


class Skipped:
    def __init__(self) -> None:
        self._counts = dict[str, int]()
        self._first_lines: dict[str, int] = {}

    def add(self, line: int, reason: str) -> None:
        if reason not in self._counts:
            self._counts[reason], self._first_lines[reason] = 0, line
        self._counts[reason] += 1

    def rejects(self) -> Iterator[Reject]:
        """One for each reason since the last call, at the first line that had it."""
        counts, lines = self._counts, self._first_lines
        self._counts, self._first_lines = {}, {}
        for reason, count in counts.items():
            statements = "1 statement" if count == 1 else f"{count:,} statements"
            yield Reject(lines[reason], f"{statements} skipped: {reason}", is_expected=True)
