"""Which pairs of entity types can hold some relation."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from relpipe.errors import UserError

_MAX_SIGNATURES = 63


class ArgumentTypes(NamedTuple):
    """The signatures (head types, tail types) that relations declare. An empty list allows any."""

    signatures: list[tuple[list[str], list[str]]]

    @classmethod
    def of(cls, declared: Iterable[tuple[Sequence[str], Sequence[str]]]) -> "ArgumentTypes":
        distinct = {(tuple(sorted(head)), tuple(sorted(tail))) for head, tail in declared}
        if len(distinct) > _MAX_SIGNATURES:
            raise UserError(f"kb.relations declares over {_MAX_SIGNATURES} combinations of types")
        return cls([(list(head), list(tail)) for head, tail in sorted(distinct)] or [([], [])])

    def roles(self, types_of_each: Iterable[Sequence[str]]) -> np.ndarray:
        """Return [entities, 2]: bit masks of the signatures each entity fits as head and as tail.

        An entity of unknown type fits every signature.
        """
        known: dict[tuple[str, ...], list[int]] = {}
        rows = []
        for types in map(tuple, types_of_each):
            if types not in known:
                known[types] = [self._bits(types, role) for role in (0, 1)]
            rows.append(known[types])
        return np.array(rows, np.int64).reshape(-1, 2)

    def _bits(self, types: Sequence[str], role: int) -> int:
        own = {name.lower() for name in types}
        allowed = ({name.lower() for name in signature[role]} for signature in self.signatures)
        return sum(
            1 << bit for bit, names in enumerate(allowed) if not (own and names) or own & names
        )
