"""How well a fact's entities fit their roles, going by the other facts that the model finds.

"Toxicity" is often found as a drug's effect, and the KB lists none of those facts. So the next one
is probably a word that is too general, or a wrong link, and not a gap in the KB.
"""

from collections import Counter
from collections.abc import Iterable, Set
from typing import Any

from relpipe.facts.traits import Fact


def role_fit(held: Any, found: Any, usual_share: Any) -> Any:
    """Of `found` other facts with the entity in this role, the KB has `held`. 1 is as usual.

    The arguments are numbers, or Spark columns.
    """
    return (held + 1) / (found * usual_share + 1)


class Roles:
    def __init__(self, found: Iterable[Fact], known: Set[Fact]) -> None:
        """`found` are the listed facts of training pairs, so a further corpus changes nothing."""
        self._found = set(found)
        self._held = self._found & known
        self._n_found, self._n_held = (
            Counter(key for fact in facts for key in (fact[1], *_roles(fact)))
            for facts in (self._found, self._held)
        )

    def fit(self, fact: Fact) -> float:
        """The product for its head and its tail."""
        share = self._n_held[fact[1]] / max(1, self._n_found[fact[1]])
        head, tail = (
            role_fit(
                self._n_held[role] - (fact in self._held),
                self._n_found[role] - (fact in self._found),
                share,
            )
            for role in _roles(fact)
        )
        return head * tail


def _roles(fact: Fact) -> list[tuple[str | None, str, str | None]]:
    head, relation, tail = fact
    return [(head, relation, None), (None, relation, tail)]
