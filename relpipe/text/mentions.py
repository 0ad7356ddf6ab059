"""The mentions in a batch of documents, from the linker, the input files or an NER model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.text import ner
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
    def linked(cls, linked: Linked, tokens: Tokens, index: NameIndex) -> "Mentions":
        ids, roles = index.entity_ids.take(linked.entity), index.roles[linked.entity]
        return cls(
            tokens.start[linked.first], tokens.end[linked.stop - 1], ids, roles, _untyped(ids)
        )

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

    @classmethod
    def recognised(
        cls, model: str, text: str, sentences: np.ndarray, index: NameIndex
    ) -> "Mentions":
        """Find mentions by NER. `sentences` is [sentences, 2]: starts and ends in `text`."""
        found = ner.find_entities(model, [text[start:end] for start, end in sentences])
        sentence, start, end = np.array([entity[:3] for entity in found], np.int64).reshape(-1, 3).T
        ids = pa.array([entity[3] for entity in found], pa.string())
        roles = index.types.roles([entity[4]] for entity in found)
        return cls(
            start + sentences[sentence, 0], end + sentences[sentence, 0], ids, roles, _untyped(ids)
        )

    def take(self, which: np.ndarray) -> "Mentions":
        return Mentions(
            self.start[which],
            self.end[which],
            self.entity_id.take(which),
            self.roles[which],
            self.type.take(which),
        )

    def apart_from(self, others: "Mentions") -> "Mentions":
        """Return the mentions that overlap none of `others`, which must be in reading order."""
        following = np.append(others.start, np.inf)[
            np.searchsorted(others.end, self.start, "right")
        ]
        return self.take(np.flatnonzero(following >= self.end))

    def merged(self, others: "Mentions") -> "Mentions":
        """Return these mentions and `others` together, in reading order."""
        start, end, roles = (np.concatenate([self[field], others[field]]) for field in (0, 1, 3))
        ids, types = (pa.concat_arrays([self[field], others[field]]) for field in (2, 4))
        both = Mentions(start, end, ids, roles, types)
        return both.take(np.lexsort((end, start)))


def _untyped(ids: pa.Array) -> pa.Array:
    return pa.nulls(len(ids), pa.string())
