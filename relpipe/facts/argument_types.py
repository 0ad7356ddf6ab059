"""The entity types allowed as each relation's head and tail: declared, or inferred from the KB."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from relpipe.facts.traits import Traits
from relpipe.text.kinds import KINDS, kind_called

ROLES = ("head", "tail")
_ENOUGH_FACTS = 20
_MOST_TYPES = 5  # With more types than this, the KB's facts have probably missed some.
_ENOUGH_KINDS, _LEAST_SHARE = 8, 0.15

Allowed = dict[tuple[str, str], list[str]]
"""Lower-case types by (relation, role). A missing key allows any type."""
Counted = Iterable[tuple[str, str, Sequence[str], int]]
"""Rows of (relation, role, types, number of such KB facts found in the text)."""


def allowed_types(
    declared: Iterable[Mapping[str, Any]],
    counted: Counted,
    traits: Traits,
) -> Allowed:
    seen, n_facts = defaultdict[tuple[str, str], set[str]](set), Counter[tuple[str, str]]()
    for relation, role, types, n in counted:
        for place in _places(relation, role, traits):
            seen[place].update(types)
            n_facts[place] += n
    plain = {p: t for p, t in seen.items() if n_facts[p] >= _ENOUGH_FACTS and len(t) <= _MOST_TYPES}
    return {place: sorted(types) for place, types in (plain | _stated(declared, traits)).items()}


def allowed_kinds(
    declared: Iterable[Mapping[str, Any]], counted: Counted, traits: Traits
) -> Allowed:
    """The same for new entities, from the kinds of the KB's. A few of those are wrong."""
    seen = defaultdict[tuple[str, str], Counter[str]](Counter)
    for relation, role, (kind,), n in counted:
        for place in _places(relation, role, traits):
            seen[place][kind] += n
    kinds = {
        place: {kind for kind, n in counts.items() if n >= _LEAST_SHARE * counts.total()}
        for place, counts in seen.items()
        if counts.total() >= _ENOUGH_KINDS
    }
    for place, types in _stated(declared, traits).items():
        if named := {KINDS[kind] for kind in map(kind_called, types) if kind is not None}:
            kinds[place] = named
    return {place: sorted(own) for place, own in kinds.items()}


def stored_types(metrics: Iterable[Mapping[str, Any]], column: str = "types") -> Allowed:
    return {
        (row["relation"], role): types
        for row in metrics
        for role in ROLES
        if (types := row[f"{role}_{column}"])
    }


def fits(allowed: Allowed, relation: str, role: str, types: Sequence[str] | None) -> bool:
    """Whether an entity with these types can fill the role. An untyped entity always can."""
    wanted = allowed.get((relation, role))
    return not (wanted and types) or any(name.lower() in wanted for name in types)


def _stated(
    declared: Iterable[Mapping[str, Any]], traits: Traits
) -> dict[tuple[str, str], set[str]]:
    stated = defaultdict[tuple[str, str], set[str]](set)
    for row in declared:
        for role in ROLES:
            for place in _places(row["relation"], role, traits):
                stated[place].update(map(str.lower, row[f"{role}_types"]))
    return {place: types for place, types in stated.items() if types}


def _places(relation: str, role: str, traits: Traits) -> set[tuple[str, str]]:
    """Return this (relation, role), and its counterpart if the relation is symmetric or inverse."""
    return {(f[1], ROLES[f[2] == role]) for f in traits.both_ways(("head", relation, "tail"))}
