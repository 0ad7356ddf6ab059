"""The KB's triples and the reviewers' verdicts, held in memory."""

from collections import Counter
from typing import Any

from relpipe.facts.traits import Fact, Traits
from relpipe.lake.query import all_rows, query
from relpipe.lake.tables import Lake


class Knowledge:
    def __init__(self, lake: Lake, traits: Traits) -> None:
        self._traits = traits
        self.verdicts: dict[Fact, bool] = {
            traits.canonical((row["head_id"], row["relation"], row["tail_id"])): row["verdict"]
            for row in sorted(all_rows(lake, "reviews"), key=lambda row: row["reviewed_at"])
        }
        listing = "SELECT entity_id, name, types, kind FROM entities WHERE is_new IS NOT TRUE"
        if not lake.has("sightings"):  # Format 2 has neither `kind` nor `is_new`.
            listing = "SELECT entity_id, name, types, '' FROM entities"
        entities = list(query(lake, listing).rows)
        self.names = {entity: name for entity, name, _, _ in entities}
        self.types = {entity: types for entity, _, types, _ in entities if types}
        self.kinds = {entity: kind for entity, _, _, kind in entities if kind}
        # A table of format 2 ends before `is_echo`.
        triples = [
            (traits.canonical(row[:3]), any(row[3:]))
            for row in query(lake, "SELECT * FROM triples").rows
        ]
        self._all = {fact for fact, _ in triples}
        self.known = {fact for fact, is_echo in triples if not is_echo}
        self._per_pair = Counter(frozenset(fact[0::2]) for fact in self.known)
        self._taken = {s for f in self._all if self.verdicts.get(f, True) for s in traits.slots(f)}

    def columns(self, fact: Fact) -> dict[str, Any]:
        is_contradicted = fact not in self._all and self._taken.intersection(
            self._traits.slots(fact)
        )
        return {
            "in_kb": fact in self._all,
            "pair_in_kb": self._per_pair[frozenset(fact[0::2])] > (fact in self.known),
            "verdict": self.verdicts.get(fact),
            "conflict": "kb" if is_contradicted else None,
        }
