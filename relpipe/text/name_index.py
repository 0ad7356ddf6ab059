"""The index from names to entities: built once from the KB, then memory-mapped by every worker."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from relpipe.config import Linker
from relpipe.ragged import offsets_of, row_of_each_value
from relpipe.text import hash_table
from relpipe.text.common_words import COMMON_WORDS
from relpipe.text.names import Name, idle_nouns, ignores_case, regions, usable_names
from relpipe.text.tokens import DIGIT, LOWER, tokenise, word_hashes
from relpipe.text.type_signatures import ArgumentTypes
from relpipe.text.usage import companions, counts_mentions

INDEX_VERSION = 3  # Increase when the same KB would give a different index, to force a rebuild.
MAX_NAME_TOKENS = 24
REGION, IDLE_NOUN = 1, 2
_NO_IDS = pa.array([], pa.string())
_MAX_NEIGHBOURS = 100
_MAX_DESCRIPTION = 200  # characters


class Names(NamedTuple):
    """Every usable name, grouped by form. A form is the hash of the lower-cased name."""

    slots: np.ndarray  # hash table from a form, or a prefix of one, to its number
    offsets: np.ndarray  # [forms + 1] the names of each form
    entity: np.ndarray  # [names]
    exact: np.ndarray  # [names] hash of the name as written, or 0 if any case matches
    prior: np.ndarray  # [names] log prior of this entity among those with the same form
    doubt: np.ndarray  # [names] the support that a mention needs
    plain_words: np.ndarray  # hash table of the words that appear in lower case in descriptions
    capitals_tell: np.ndarray  # [1] whether the rules on capital letters apply


class Cues(NamedTuple):
    """For each entity, the words or entities that support a link to it, weighted by rarity."""

    offsets: np.ndarray  # [entities + 1]
    keys: np.ndarray
    weights: np.ndarray


class NameIndex(NamedTuple):
    entity_ids: pa.Array
    names: Names
    words: Cues  # hashes of the words in each entity's description
    neighbours: Cues  # the entities that share a triple with each entity, and its companions
    flags: np.ndarray  # [entities] REGION and IDLE_NOUN
    roles: np.ndarray  # [entities, 2] from `types`
    types: ArgumentTypes

    @classmethod
    def build(
        cls,
        entities: pa.Table,
        edges: pa.Table,
        types: ArgumentTypes,
        settings: Linker,
        arguments: pa.Array = _NO_IDS,
    ) -> "NameIndex":
        """Build the index. `entities` must be sorted by id.

        `edges` holds the triples that may support links. `arguments` holds the entity ids in the
        triples of the relations to extract.
        """
        ids = entities["entity_id"].combine_chunks()
        ends = np.stack(
            [
                pc.index_in(edges[end], ids).fill_null(-1).to_numpy()
                for end in ("head_id", "tail_id")
            ]
        )
        prominence = np.bincount(ends[ends >= 0], minlength=len(ids))
        head, tail = ends[:, (ends >= 0).all(axis=0)]
        neighbours = _cues(np.concatenate([head, tail]), np.concatenate([tail, head]), len(ids))

        described = tokenise(
            [(text or "")[:_MAX_DESCRIPTION] for text in entities["description"].to_pylist()]
        )
        telling = (described.kind >= DIGIT) & ~np.isin(described.folded, word_hashes(COMMON_WORDS))
        words = _cues(
            row_of_each_value(described.offsets)[telling], described.folded[telling], len(ids)
        )
        plain_words = np.unique(described.folded[described.kind == LOWER])
        found = list(usable_names(entities, prominence, settings))
        names = _names(found, prominence, plain_words, not ignores_case(entities, settings))
        if counts_mentions(entities):
            neighbours = _with_more(neighbours, *companions(entities, _namesakes(names)))
        roles = types.roles(entities["types"].to_pylist())
        flags = REGION * regions(entities) + IDLE_NOUN * idle_nouns(entities, arguments, settings)
        flags = flags.astype(np.uint8)
        for array in (*names, *words, *neighbours, flags):
            array.flags.writeable = False  # As in a mapped file, or the linker is compiled twice.
        return cls(ids, names, words, neighbours, flags, roles, types)

    def entities_named(self, name: str) -> np.ndarray:
        """Return the numbers of the entities that the linker would consider for `name`."""
        tokens, names = tokenise([name]), self.names
        folded, exact = (
            _chained(tokens.offsets, hashes)[-1] for hashes in (tokens.folded, tokens.exact)
        )
        form = hash_table.find(names.slots, folded)
        own = slice(*names.offsets[form : form + 2]) if form != hash_table.MISSING else slice(0)
        return names.entity[own][np.isin(names.exact[own], (0, exact))]

    def save(self, folder: Path) -> Path:
        """Write one Arrow row, for zero-copy memory mapping, to a file named by its hash."""
        arrays = {"entity_ids": self.entity_ids, "roles": pa.array(self.roles.ravel())}
        arrays["flags"] = pa.array(self.flags)
        for part in ("names", "words", "neighbours"):
            arrays |= {
                f"{part}.{key}": pa.array(a.ravel())
                for key, a in getattr(self, part)._asdict().items()
            }
        row = pa.table(
            {
                name: pa.LargeListArray.from_arrays([0, len(array)], array)
                for name, array in arrays.items()
            },
            metadata={"types": json.dumps(self.types.signatures)},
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

    def array(name: str) -> np.ndarray:
        values = row[name].values.to_numpy()
        return values.reshape(-1, 2) if name.endswith(("slots", "plain_words", "roles")) else values

    ids = row["entity_ids"].values
    no_flags = np.frombuffer(bytes(len(ids)), np.uint8)  # Version 1 indexes have no flags.
    return NameIndex(
        ids,
        Names(*(array(f"names.{key}") for key in Names._fields)),
        Cues(*(array(f"words.{key}") for key in Cues._fields)),
        Cues(*(array(f"neighbours.{key}") for key in Cues._fields)),
        array("flags") if "flags" in row.schema.names else no_flags,
        array("roles"),
        ArgumentTypes(json.loads(row.schema.metadata[b"types"])),
    )


def _names(
    found: list[Name], prominence: np.ndarray, plain_words: np.ndarray, capitals_tell: bool
) -> Names:
    tokens = tokenise([name.text for name in found])
    entity, uses, any_case, doubt = (
        np.fromiter((name[field] for name in found), kind, len(found))
        for field, kind in enumerate((np.int32, np.float32, bool, np.float32), 1)
    )
    beginnings, exact = (
        _chained(tokens.offsets, hashes) for hashes in (tokens.folded, tokens.exact)
    )
    n_tokens, last = np.diff(tokens.offsets), tokens.offsets[1:] - 1
    usable = (n_tokens > 0) & (n_tokens <= MAX_NAME_TOKENS)
    forms = np.unique(beginnings[np.repeat(usable, n_tokens)])
    form_number = np.searchsorted(forms, beginnings[last[usable]])
    order = np.flatnonzero(usable)[np.argsort(form_number, kind="stable")]
    return Names(
        slots=hash_table.build(forms),
        offsets=offsets_of(np.bincount(form_number, minlength=len(forms))),
        entity=entity[order],
        exact=np.where(any_case[order], 0, exact[last[order]]),
        prior=(np.log1p(prominence[entity]) + 1.5 * np.log(uses + 0.5))[order].astype(np.float32),
        doubt=doubt[order],
        plain_words=hash_table.build(plain_words),
        capitals_tell=np.array([capitals_tell], np.uint8),
    )


def _cues(owner: np.ndarray, keys: np.ndarray, n_entities: int) -> Cues:
    distinct, key = np.unique(keys, return_inverse=True)
    owner, key = np.divmod(
        np.unique(owner.astype(np.int64) * len(distinct) + key), max(1, len(distinct))
    )
    # A small KB says little about how rare a word is, so assume at least 10,000 entities.
    weights = np.log(max(n_entities, 10_000) / np.bincount(key)[key]).astype(np.float32)
    order = np.lexsort((-weights, owner))
    place = np.arange(len(order)) - offsets_of(np.bincount(owner, minlength=n_entities))[owner]
    kept = order[place < _MAX_NEIGHBOURS]
    return Cues(
        offsets_of(np.bincount(owner[kept], minlength=n_entities)),
        distinct[key[kept]].astype(np.int64),
        weights[kept],
    )


def _namesakes(names: Names) -> np.ndarray:
    """Return the entities that share a name with another."""
    form = row_of_each_value(names.offsets)
    is_shared = (np.diff(form) == 0) & (np.diff(names.entity) != 0)
    return np.unique(names.entity[np.isin(form, form[1:][is_shared])])


def _with_more(cues: Cues, owner: np.ndarray, keys: np.ndarray, weights: np.ndarray) -> Cues:
    owner = np.concatenate([row_of_each_value(cues.offsets), owner])
    order = np.argsort(owner, kind="stable")
    return Cues(
        offsets_of(np.bincount(owner, minlength=len(cues.offsets) - 1)),
        np.concatenate([cues.keys, keys])[order],
        np.concatenate([cues.weights, weights], dtype=np.float32)[order],
    )


@njit(cache=True)
def _chained(offsets: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """For each token of each name, return the hash of the name up to that token."""
    chained = np.empty(len(hashes), np.int64)
    for name in range(len(offsets) - 1):
        so_far = 0
        for token in range(offsets[name], offsets[name + 1]):
            so_far = chained[token] = hash_table.chain(so_far, hashes[token])
    return chained
