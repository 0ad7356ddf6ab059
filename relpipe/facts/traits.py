"""Which relations are symmetric, inverse or single-valued."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Fact = tuple[str, str, str]
"""Head, relation, tail."""


class Traits(NamedTuple):
    symmetric: list[str]
    inverses: dict[str, str]  # from the relation that facts are listed under, to its inverse
    single_valued: list[str]

    @classmethod
    def of(cls, metrics: Sequence[Mapping[str, Any]]) -> Traits:
        """Read the traits from the rows of `relation_metrics`."""
        single = [
            name
            for row in metrics
            for name, column in (
                (row["relation"], "single_valued"),
                (row["inverse"], "inverse_single_valued"),
            )
            if row[column]
        ]
        return cls(
            [row["relation"] for row in metrics if row["symmetric"]],
            {row["relation"]: row["inverse"] for row in metrics if row["inverse"]},
            single,
        )

    @property
    def mirrors(self) -> dict[str, str]:
        """Map each symmetric or inverse relation to its name with head and tail swapped."""
        backward = {other: name for name, other in self.inverses.items()}
        return {name: name for name in self.symmetric} | self.inverses | backward

    def both_ways(self, fact: Fact) -> list[Fact]:
        head, relation, tail = fact
        mirror = self.mirrors.get(relation)
        return [fact, (tail, mirror, head)] if mirror else [fact]

    def slots(self, fact: Fact) -> list[tuple[str, str]]:
        """Return the single-valued (head, relation) slots that this fact would fill."""
        return [f[:2] for f in self.both_ways(fact) if f[1] in self.single_valued]

    def listed(self, relations: Iterable[str]) -> list[str]:
        """Return the sorted names that these relations' facts are listed under."""
        return sorted({self.canonical(("", name, ""))[1] for name in relations})

    def canonical(self, fact: Fact) -> Fact:
        """Return the fact as it is listed in `facts`.

        A symmetric fact has the lower id as its head. A fact of an inverse relation is reversed.
        """
        head, relation, tail = fact
        is_backward = relation in self.symmetric and head > tail
        return (
            self.both_ways(fact)[-1] if is_backward or relation in self.inverses.values() else fact
        )
