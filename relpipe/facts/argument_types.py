"""The entity types allowed as each relation's head and tail: declared, or inferred from the KB."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from relpipe.facts.traits import Traits

ROLES = ("head", "tail")
_ENOUGH_FACTS = 20
_MOST_TYPES = 5  # With more types than this, the KB's facts have probably missed some.

Allowed = dict[tuple[str, str], list[str]]
"""Lower-case types by (relation, role). A missing key allows any type."""


def allowed_types(
    declared: Iterable[Mapping[str, Any]],
    counted: Iterable[tuple[str, str, Sequence[str], int]],
    traits: Traits,
) -> Allowed:
    """`counted` has rows of (relation, role, types, number of such KB facts found in the text)."""
    seen, n_facts = defaultdict[tuple[str, str], set[str]](set), Counter[tuple[str, str]]()
    for relation, role, types, n in counted:
        for place in _places(relation, role, traits):
            seen[place].update(types)
            n_facts[place] += n
    stated = defaultdict[tuple[str, str], set[str]](set)
    for row in declared:
        for role in ROLES:
            for place in _places(row["relation"], role, traits):
                stated[place].update(map(str.lower, row[f"{role}_types"]))
    plain = {p: t for p, t in seen.items() if n_facts[p] >= _ENOUGH_FACTS and len(t) <= _MOST_TYPES}
    return {
        place: sorted(t) for place, t in (plain | {p: t for p, t in stated.items() if t}).items()
    }


def stored_types(metrics: Iterable[Mapping[str, Any]]) -> Allowed:
    return {
        (row["relation"], role): types
        for row in metrics
        for role in ROLES
        if (types := row[f"{role}_types"])
    }


def fits(allowed: Allowed, relation: str, role: str, types: Sequence[str] | None) -> bool:
    """Whether an entity with these types can fill the role. An untyped entity always can."""
    wanted = allowed.get((relation, role))
    return not (wanted and types) or any(name.lower() in wanted for name in types)


def _places(relation: str, role: str, traits: Traits) -> set[tuple[str, str]]:
    """Return this (relation, role), and its counterpart if the relation is symmetric or inverse."""
    return {(f[1], ROLES[f[2] == role]) for f in traits.both_ways(("head", relation, "tail"))}
