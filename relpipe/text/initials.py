"""Dotted initials are several tokens, but one word: "The U.K." does not hold the name "The U"."""

from numba import njit

from relpipe.text.document import Words
from relpipe.text.tokens import UPPER, word_hashes

_DOT = word_hashes(["."])[0]


@njit(nogil=True, _nrt=False)
def cuts_initials(words: Words, first: int, stop: int) -> bool:
    """Whether these tokens start or end in the middle of dotted initials."""
    return (
        _joins_initials(words, first - 1)
        or _joins_initials(words, stop - 1)
        or _joins_initials(words, stop)
    )


@njit(nogil=True, _nrt=False)
def _joins_initials(words: Words, dot: int) -> bool:
    return (
        0 < dot < len(words.kind) - 1
        and words.folded[dot] == _DOT
        and words.kind[dot - 1] == words.kind[dot + 1] == UPPER
        and words.end[dot + 1] - words.start[dot - 1] == len("U.K")
    )
