"""Titles in quotation marks, such as "The Wind, the Sea and the Rain". Each is one name."""

from functools import cache

import numpy as np
from numba import njit

from relpipe.text.common_words import COMMON_WORDS
from relpipe.text.tokens import LOWER, UPPER, Tokens, word_hashes

QUOTES = 0x22, 0x201C, 0x201D
_STOPS = ord(","), ord(".")  # American style puts them inside the marks.
_LONGEST = 12  # tokens


def quoted_titles(tokens: Tokens, opens: np.ndarray) -> np.ndarray:
    """[titles, 2] the first token, and the one after the last, of each with several words."""
    quotes = np.flatnonzero(np.isin(tokens.characters[tokens.start], QUOTES))
    return _titles(tokens, opens, quotes, _small_words())


@cache
def _small_words() -> np.ndarray:
    return np.sort(word_hashes([*COMMON_WORDS, "s", "t"]))


@njit(cache=True, nogil=True)
def _titles(tokens: Tokens, opens: np.ndarray, quotes: np.ndarray, small: np.ndarray) -> np.ndarray:
    found, n = np.empty((len(quotes), 2), np.int64), 0
    for number in range(len(quotes) - 1):
        first, stop = quotes[number] + 1, quotes[number + 1]
        # A closing mark is followed by a space or a comma, so this pairs the marks too.
        is_title = tokens.kind[first] == UPPER and tokens.start[first] == tokens.end[first - 1]
        if not is_title or stop - first > _LONGEST or opens[first:stop].any():
            continue
        stop -= tokens.characters[tokens.start[stop - 1]] in _STOPS
        for token in range(first, stop):
            if tokens.kind[token] == LOWER:
                place = min(np.searchsorted(small, tokens.folded[token]), len(small) - 1)
                is_title &= token < stop - 1 and small[place] == tokens.folded[token]
        found[n, 0], found[n, 1] = first, stop
        n += is_title and stop - first > 1
    return found[:n]
