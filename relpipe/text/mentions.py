"""The mentions in a batch of documents, from the linker or from the input files."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.text.linker import Linked
from relpipe.text.name_index import NameIndex
from relpipe.text.tokens import Tokens


class Mentions(NamedTuple):
    start: np.ndarray  # [mentions] code point offset in the concatenated texts
    end: np.ndarray
    entity_id: pa.Array
    roles: np.ndarray  # [mentions, 2] as `ArgumentTypes.roles` gives them
    type: pa.Array  # as the source gives it, or null

    @classmethod
    def linked(cls, linked: Linked, tokens: Tokens, ids: pa.Array, roles: np.ndarray) -> "Mentions":
        spans = tokens.start[linked.first], tokens.end[linked.stop - 1]
        return cls(*spans, ids, roles, pa.nulls(len(ids), pa.string()))

    @classmethod
    def given(cls, lists: pa.Array, tokens: Tokens, index: NameIndex) -> "Mentions":
        """Read the mentions that came with the input. An untyped one takes its entity's types."""
        given, shift = lists.flatten(), tokens.text_starts[pc.list_parent_indices(lists).to_numpy()]
        roles = index.types.roles(
            [kind] if kind else [] for kind in given.field("type").to_pylist()
        )
        row = pc.index_in(given.field("entity_id"), index.entity_ids).fill_null(-1).to_numpy()
        untyped = (row >= 0) & given.field("type").is_null().to_numpy(zero_copy_only=False)
        roles[untyped] = index.roles[row[untyped]]
        start, end = (given.field(name).to_numpy() + shift for name in ("char_start", "char_end"))
        return cls(start, end, given.field("entity_id"), roles, given.field("type"))

    def take(self, which: np.ndarray) -> "Mentions":
        return Mentions(
            self.start[which],
            self.end[which],
            self.entity_id.take(which),
            self.roles[which],
            self.type.take(which),
        )

    def merged(self, others: "Mentions") -> "Mentions":
        """Return these mentions and `others` together, in reading order."""
        start, end, roles = (np.concatenate([self[field], others[field]]) for field in (0, 1, 3))
        ids, types = (pa.concat_arrays([self[field], others[field]]) for field in (2, 4))
        both = Mentions(start, end, ids, roles, types)
        return both.take(np.lexsort((end, start)))
