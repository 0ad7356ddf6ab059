"""Ids for new entities: sightings of one name are one entity only if their contexts agree.

A sighting keeps the id that it was first given, so an id never changes or changes its meaning.
"""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from relpipe.text.kinds import KINDS, PERSON

NEW = "new:"
_RARITY_BITS = 31
# The summed rarity of the words that a sighting must share with an entity: one rare word or
# two others. It must share twice that if the tagger gave it another kind.
_AGREEMENT = 14
_USUAL = 3  # the fewest sightings that make an entity the usual bearer of its name


def new_id(name: str) -> str:
    return NEW + "_".join(name.casefold().removeprefix("the ").replace(".", "").split())


@njit(cache=True, nogil=True)
def cue(word: int, rarity: int) -> np.int32:
    """A word's hash and its rarity, in one number."""
    return np.int32(word & ~_RARITY_BITS | rarity)


def told_apart(sightings: pa.Table) -> pa.Table:
    """Return the rows whose `entity_id` is null, with one. The others are their namesakes."""
    rows = sightings.append_column("is_open", sightings["entity_id"].is_null())
    rows = rows.append_column("length", pc.utf8_length(rows["doc_id"]))
    order = ("found_id", "is_open", "corpus", "length", "doc_id")
    rows = rows.sort_by([(column, "ascending") for column in order]).combine_chunks()
    name, entity, kind = (
        rows[column].combine_chunks().dictionary_encode().indices.fill_null(-1).to_numpy()
        for column in ("found_id", "entity_id", "kind")
    )
    cues = rows["cues"].combine_chunks()
    founder = _founders(
        name,
        entity,
        kind,
        rows["qualifier"].to_numpy(),
        cues.offsets.to_numpy(),
        cues.values.to_numpy(),
    )
    founder = _with_usual_bearers(rows, name, founder)
    # The first entity of a name has the name alone as its id.
    founders = np.flatnonzero(founder == np.arange(len(rows)))
    ids = pc.coalesce(rows["entity_id"], rows["found_id"]).to_numpy()
    later = founders[(entity[founders] < 0) & (np.diff(name[founders], prepend=-1) == 0)]
    places = (rows[column].take(later).to_pylist() for column in ("corpus", "doc_id"))
    for row, *place in zip(later, *places, strict=True):
        ids[row] += "~" + hashlib.sha256("\0".join(place).encode()).hexdigest()[:10]
    rows = rows.drop_columns(["entity_id"]).append_column(
        "entity_id", pa.array(ids[founder], pa.string())
    )
    return rows.filter(rows["is_open"]).select(sightings.column_names)


def _with_usual_bearers(rows: pa.Table, name: np.ndarray, founder: np.ndarray) -> np.ndarray:
    """A well-known entity turns up in any context, so it takes the sightings that agree with none.

    A person must already have half of the name's sightings, since many people share a name.
    """
    is_person = pc.equal(rows["kind"], KINDS[PERSON]).to_numpy()
    size, people, qualified = (
        np.bincount(founder, weights, len(rows))
        for weights in (None, is_person, rows["qualifier"].to_numpy() != 0)
    )
    order = np.lexsort((-size, name))
    usual = order[np.searchsorted(name[order], name)]  # for each row, its name's largest entity
    is_person = 2 * people > size
    least = np.maximum(_USUAL, is_person * np.bincount(name)[name] / 2)
    joins = (size[usual] >= least) & (is_person == is_person[usual]) & (qualified == 0)
    joins &= rows["is_open"].to_numpy()
    return np.where(joins[founder], usual, founder)


@njit(cache=True, nogil=True)
def _founders(
    name: np.ndarray,
    entity: np.ndarray,
    kind: np.ndarray,
    qualifier: np.ndarray,
    offsets: np.ndarray,
    cues: np.ndarray,
) -> np.ndarray:
    """The first row of each row's entity. A row whose `entity` is -1 joins the best that agrees."""
    founder, region = np.arange(len(name)), qualifier.copy()
    first_row = np.full(len(name), -1)  # by `entity`
    shared = np.zeros(len(name), np.int64)  # by founder
    owner, in_region = {np.int32(0): 0}, {0: 0}  # of one name: founders by cue, and by qualifier
    for row in range(len(name)):
        if row == 0 or name[row] != name[row - 1]:
            owner.clear()
            in_region.clear()
        own = cues[offsets[row] : offsets[row + 1]]
        if entity[row] >= 0:
            if first_row[entity[row]] < 0:
                first_row[entity[row]] = row
            founder[row] = first_row[entity[row]]
        elif qualifier[row] in in_region:
            founder[row] = in_region[qualifier[row]]
        else:
            known, most = [each for each in own if each in owner], 0
            for each in known:
                shared[owner[each]] += each & _RARITY_BITS
            for each in known:
                other = owner[each]
                score, shared[other] = shared[other] // (1 + (kind[other] != kind[row])), 0
                if score >= max(_AGREEMENT, most + 1) and not (qualifier[row] and region[other]):
                    founder[row], most = other, score
        if qualifier[row] and qualifier[row] not in in_region:
            in_region[qualifier[row]], region[founder[row]] = founder[row], qualifier[row]
        for each in own:
            owner.setdefault(each, founder[row])
    return founder
