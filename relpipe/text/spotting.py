"""Find the KB's names in a document, skipping matches inside longer names."""

from numba import njit

from relpipe.text import hash_table
from relpipe.text.document import (
    NATIONAL,
    NONE,
    OF,
    THE,
    TITLE,
    Links,
    Words,
    continues_name,
    role_at,
)
from relpipe.text.initials import cuts_initials
from relpipe.text.name_index import Names
from relpipe.text.names import PINNED
from relpipe.text.tags import OUTSIDE, goes_on
from relpipe.text.tokens import UPPER


@njit(nogil=True, _nrt=False)
def spot_names(words: Words, names: Names, links: Links) -> None:
    """Mark the longest names, from left to right."""
    first = 0
    while first < len(words.kind):
        stop, form, exact = longest_name(words, first, names)
        if form != NONE and (
            not (names.capitals_tell[0] and words.kind[first] == UPPER)
            or names.doubt[names.offsets[form]] == PINNED
            or not is_piece_of_name(words, first, stop)
        ):
            links.stop[first], links.form[first], links.exact[first] = stop, form, exact
        first = max(stop, first + 1)


@njit(nogil=True, _nrt=False)
def longest_name(words: Words, first: int, names: Names) -> tuple[int, int, int]:
    """Return the end, form and case-sensitive hash of the longest name that starts at `first`."""
    best = (first, NONE, 0)
    folded = exact = 0
    for token in range(first, len(words.kind)):
        folded = hash_table.chain(folded, words.folded[token])
        form = hash_table.find(names.slots, folded)
        if form == NONE:
            break
        exact = hash_table.chain(exact, words.exact[token])
        for name in range(names.offsets[form], names.offsets[form + 1]):
            if names.exact[name] in (exact, 0) and not cuts_initials(words, first, token + 1):
                best = (token + 1, form, exact)
    return best


@njit(nogil=True, _nrt=False)
def is_piece_of_name(words: Words, first: int, stop: int) -> bool:
    """Whether the match is inside a longer capitalised name, like Good in "Cape of Good Hope"."""
    is_after_article = role_at(words, first - 1) == THE and not goes_on(words.tag, first - 1)
    if goes_on(words.tag, stop) or (goes_on(words.tag, first) and not is_after_article):
        return True
    if role_at(words, stop) == NATIONAL:
        return True
    # The tagger passes over many titles, of people and of works.
    if words.tag[stop - 1] == OUTSIDE and continues_name(words, stop):
        return True
    if words.tag[first] == OUTSIDE and not words.opens[first] and continues_name(words, first - 1):
        return True
    is_after_of = role_at(words, first - 1) == OF and continues_name(words, first - 2)
    return is_after_of and words.role[first - 2] != TITLE
