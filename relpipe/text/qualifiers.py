"""Unlink a place if the region after it shows another is meant: "Peru, Kansas" is no country."""

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.disambiguation import Context, is_pinned
from relpipe.text.document import AND, COMMA, NONE, Links, Words, continues_name, role_at
from relpipe.text.name_index import REGION, Cues, Names

_RARE = 4.5  # the weight of a word that about one description in a hundred has
_LONGEST_ADDRESS = 4  # names, as in "Chiswick, Hounslow, Middlesex, England"


@njit(nogil=True)
def unlink_namesakes(
    words: Words, names: Names, flags: np.ndarray, links: Links, context: Context, subject: int
) -> None:
    """Unlink each place that is followed by the wrong region, throughout the document."""
    linked = np.flatnonzero(links.entity != NONE)
    ruled_out = {(NONE, 0)}
    for first in linked[:-1]:
        entity, after = links.entity[first], links.stop[first] + 1
        if role_at(words, after - 1) != COMMA or entity == subject:
            continue
        region = links.entity[after]
        if (
            region not in (NONE, entity)
            and flags[region] & REGION
            and not is_list(words, first)
            and not may_lie_in(entity, words, first, after, links, names, context)
            and not is_pinned(words, first, names)
        ):
            ruled_out.add((entity, links.stop[first] - first))
    for first in linked if len(ruled_out) > 1 else linked[:0]:
        if (links.entity[first], links.stop[first] - first) in ruled_out:
            links.entity[first] = NONE


@njit(nogil=True, _nrt=False)
def is_list(words: Words, first: int) -> bool:
    """Whether the names from `first` are a list: they have an "and", or outnumber an address's."""
    token, n_names = first + 1, 1
    n_names += role_at(words, first - 1) == COMMA and continues_name(words, first - 2)
    while n_names <= _LONGEST_ADDRESS:
        while continues_name(words, token):
            token += 1
        has_comma = role_at(words, token) == COMMA
        has_and = role_at(words, token + has_comma) == AND
        token += has_comma + has_and
        token += not continues_name(words, token)  # Skip "the" or "northern".
        if not (has_comma or has_and) or not continues_name(words, token):
            return False
        if has_and:
            return True
        n_names += 1
    return True


@njit(nogil=True)
def may_lie_in(
    entity: int, words: Words, first: int, after: int, links: Links, names: Names, context: Context
) -> bool:
    """Whether `entity`, named at `first`, may lie in the region at `after`.

    It may, unless its description names some other place and nothing ties it to the region.
    """
    region = links.entity[after]
    own, weights = _of(context.words, entity)
    theirs = _of(context.words, region)[0]
    n_shared, is_placed = 0, False
    is_tied = (_of(context.neighbours, entity)[0] == region).any()
    is_tied |= (_of(context.neighbours, region)[0] == entity).any()
    for cue, word in enumerate(own):
        if word == words.folded[links.stop[after] - 1]:
            return True
        is_proper = hash_table.find(names.plain_words, word) == NONE
        is_shared = (theirs == word).any()
        n_shared += is_shared
        is_tied |= is_proper and is_shared and weights[cue] > _RARE
        is_placed |= is_proper and not (words.folded[first:after] == word).any()
    # Two states that border each other are tied, but neither lies in the other.
    are_alike = 2 * n_shared > max(len(own), len(theirs))
    return not is_placed or (is_tied and not are_alike)


@njit(nogil=True)
def _of(cues: Cues, entity: int) -> tuple[np.ndarray, np.ndarray]:
    own = slice(cues.offsets[entity], cues.offsets[entity + 1])
    return cues.keys[own], cues.weights[own]
