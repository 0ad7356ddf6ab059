"""Abbreviations that a document defines for itself: "acute renal failure (ARF)"."""

import numpy as np
from numba import njit

from relpipe.text.document import CLOSING, HYPHEN, NONE, OPENING, Links, Words, put, role_at
from relpipe.text.tokens import DIGIT, UPPER

_MAX_CHARACTERS = 10
_MAX_TOKENS = 3  # as in 5-FU
_MAX_DEFINITIONS = 200
_DISTINCTIVE = 4  # characters. A symbol this long, such as NLRP3, seldom has two meanings.


@njit(nogil=True)
def link_abbreviations(words: Words, characters: np.ndarray, links: Links) -> None:
    """A short form means its long form's entity.

    If the KB lacks the long form, only a distinctive short form keeps its own link.
    """
    n_defined = 0
    for bracket in np.flatnonzero(words.role == OPENING):
        first = stop = int(bracket) + 1
        while stop < min(first + _MAX_TOKENS, len(words.kind)) and (
            words.kind[stop] >= DIGIT or words.role[stop] == HYPHEN
        ):
            stop += 1
        if (
            bracket == 0
            or stop == first
            or role_at(words, stop) != CLOSING
            or n_defined == _MAX_DEFINITIONS
        ):
            continue
        short = characters[words.start[first] : words.end[stop - 1]]
        has_capital = (words.kind[first:stop] == UPPER).any() or (
            words.exact[first:stop] != words.folded[first:stop]
        ).any()
        if not has_capital or not 2 <= len(short) <= _MAX_CHARACTERS or (short == ord(" ")).any():
            continue
        long_first = _long_form(words, characters, bracket, short)
        if long_first != NONE:
            n_defined += 1
            own = links.entity[first] if links.stop[first] == stop else NONE
            entity = _entity_of(links, long_first, bracket, own)
            if entity != NONE or own == NONE or len(short) < _DISTINCTIVE:
                _link_uses(words, links, first, stop, entity)


@njit(nogil=True)
def _long_form(words: Words, characters: np.ndarray, bracket: int, short: np.ndarray) -> int:
    """Its first token: the nearest from which the short form's letters follow in order."""
    letters = _lower(short[short != ord("-")])
    for first in range(bracket - 1, max(-1, bracket - 2 * len(letters) - 3), -1):
        long = _lower(characters[words.start[first] : words.end[bracket - 1]])
        matched = 0
        for character in long:
            matched += matched < len(letters) and character == letters[matched]
        if long[0] == letters[0] and matched == len(letters) < len(long):
            return first
    return NONE


@njit(nogil=True)
def _entity_of(links: Links, long_first: int, bracket: int, own: int) -> int:
    for first in range(bracket - 1, max(-1, long_first - 4), -1):
        if links.stop[first] == bracket and links.entity[first] != NONE:
            # A name that is only the long form's last words is a wider concept than it.
            return (
                links.entity[first] if first <= long_first or links.entity[first] == own else NONE
            )
    return NONE


@njit(nogil=True)
def _link_uses(words: Words, links: Links, first: int, stop: int, entity: int) -> None:
    n, token = stop - first, 0
    while token + n <= len(words.kind):
        is_use = (
            words.exact[token] == words.exact[first]
            and (words.exact[token : token + n] == words.exact[first:stop]).all()
        )
        if is_use and links.stop[token : token + n].max() <= token + n:
            put(links, token, token + n, entity)
        token = max(token + 1, links.stop[token] if links.entity[token] != NONE else 0)


@njit(nogil=True)
def _lower(characters: np.ndarray) -> np.ndarray:
    return np.where(
        (characters >= ord("A")) & (characters <= ord("Z")), characters + 32, characters
    )
