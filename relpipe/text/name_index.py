"""The index from names to entities: built once from the KB, then memory-mapped by every worker."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from relpipe.ragged import offsets_of
from relpipe.text import hash_table
from relpipe.text.common_words import COMMON_WORDS
from relpipe.text.tokens import DIGIT, IDEOGRAPH, LOWER, UPPER, tokenise, word_hashes

MAX_NAME_TOKENS = 24

IS_ALIAS, ANY_CASE, NEEDS_FULL_NAME = 1, 2, 4
"""Flags of a name."""


class Names(NamedTuple):
    """Every usable name, grouped by its lower-cased form."""

    slots: np.ndarray  # hash table from a form, or the beginning of one, to its number
    offsets: np.ndarray  # [forms + 1] the names of each form
    entity: np.ndarray  # [names]
    exact: np.ndarray  # [names] hash of the name as written
    flags: np.ndarray  # [names]
    prominence: np.ndarray  # [entities] triples that the entity is in


class NameIndex(NamedTuple):
    entity_ids: pa.Array
    names: Names

    @classmethod
    def build(cls, entities: pa.Table) -> "NameIndex":
        """Index the columns `entity_id`, `name`, `aliases` and `prominence`."""
        entities = entities.sort_by("entity_id")
        aliases = entities["aliases"].combine_chunks()
        spellings = entities["name"].to_pylist() + pc.list_flatten(aliases).to_pylist()
        entity = np.concatenate([np.arange(len(entities)), pc.list_parent_indices(aliases)])
        tokens = tokenise(spellings)
        beginnings, form, exact, has_capital, has_letter = _hash_names(
            tokens.offsets, tokens.folded, tokens.exact, tokens.kind
        )
        n_tokens, n_characters = np.diff(tokens.offsets), np.diff(tokens.text_starts)
        is_alias = np.arange(len(spellings)) >= len(entities)
        is_acronym = np.fromiter(map(str.isupper, spellings), bool, len(spellings))
        first_token = np.append(tokens.folded, 0)[tokens.offsets[:-1]]
        is_common = (n_tokens == 1) & np.isin(first_token, word_hashes(COMMON_WORDS))
        usable = (
            has_letter
            & (n_characters > 1)
            & (n_tokens <= MAX_NAME_TOKENS)
            & (~is_common | is_acronym)
            # Lower-case aliases of a proper name are codes and nicknames: "ind", "the city".
            & (has_capital | ~has_capital[entity] | (n_tokens > 1) & ~_is_ascii(spellings))
        )
        # A one-word alias ("Paul", "WHO") could be anything, unless the full name is nearby.
        needs_full_name = is_alias & (n_tokens == 1) & has_capital
        flags = is_alias * IS_ALIAS + ~has_capital * ANY_CASE + needs_full_name * NEEDS_FULL_NAME

        forms = np.unique(beginnings[np.repeat(usable, n_tokens)])
        form_number = np.searchsorted(forms, form[usable])
        order = np.flatnonzero(usable)[np.argsort(form_number, kind="stable")]
        names = Names(
            slots=hash_table.build(forms),
            offsets=offsets_of(np.bincount(form_number, minlength=len(forms))),
            entity=entity[order].astype(np.int32),
            exact=exact[order],
            flags=flags[order].astype(np.uint8),
            prominence=entities["prominence"].to_numpy().astype(np.int64),
        )
        return cls(entities["entity_id"].combine_chunks(), names)

    def save(self, folder: Path) -> Path:
        """Write a file named for its content: one Arrow row, which maps into memory uncopied."""
        arrays = {name: pa.array(array.ravel()) for name, array in self.names._asdict().items()}
        row = pa.table(
            {
                name: pa.LargeListArray.from_arrays([0, len(array)], array)
                for name, array in ({"entity_ids": self.entity_ids} | arrays).items()
            }
        )
        content = pa.BufferOutputStream()
        with pa.ipc.new_file(content, row.schema) as writer:
            writer.write_table(row)
        data = content.getvalue()
        file = folder / f"names-{hashlib.sha256(data).hexdigest()[:16]}.arrow"
        folder.mkdir(parents=True, exist_ok=True)
        file.with_suffix(".partial").write_bytes(data)
        return file.with_suffix(".partial").replace(file)


@cache
def open_index(file: str) -> NameIndex:
    row = pa.ipc.open_file(pa.memory_map(file)).get_batch(0)
    arrays = {name: row[name].values.to_numpy() for name in Names._fields}
    arrays["slots"] = arrays["slots"].reshape(-1, 2)
    return NameIndex(row["entity_ids"].values, Names(**arrays))


def _is_ascii(spellings: list[str]) -> np.ndarray:
    return np.fromiter(map(str.isascii, spellings), bool, len(spellings))


@njit(cache=True)
def _hash_names(
    offsets: np.ndarray, folded: np.ndarray, exact: np.ndarray, kind: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n = len(offsets) - 1
    beginnings = np.empty(len(folded), np.int64)
    form, as_written = np.zeros(n, np.int64), np.zeros(n, np.int64)
    has_capital, has_letter = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    for name in range(n):
        for token in range(offsets[name], offsets[name + 1]):
            form[name] = beginnings[token] = hash_table.chain(form[name], folded[token])
            as_written[name] = hash_table.chain(as_written[name], exact[token])
            has_capital[name] |= kind[token] == UPPER or folded[token] != exact[token]
            has_letter[name] |= kind[token] >= LOWER or kind[token] == IDEOGRAPH
            has_letter[name] |= kind[token] == DIGIT and folded[token] != exact[token]
    return beginnings, form, as_written, has_capital, has_letter
