"""Find the KB's names in a document, skipping matches inside longer names."""

from numba import njit

from relpipe.text import hash_table
from relpipe.text.document import (
    COMPASS,
    HYPHEN,
    NATIONAL,
    NONE,
    OF,
    OTHER,
    THE,
    TITLE,
    Links,
    Words,
    continues_name,
    role_at,
)
from relpipe.text.initials import cuts_initials
from relpipe.text.name_index import Names
from relpipe.text.tokens import DIGIT, UPPER


@njit(nogil=True, _nrt=False)
def spot_names(words: Words, names: Names, links: Links) -> None:
    """Mark the longest names, from left to right."""
    first = 0
    while first < len(words.kind):
        stop, form, exact = longest_name(words, first, names)
        is_proper = names.capitals_tell[0] and words.kind[first] == UPPER
        if form != NONE and not (is_proper and is_piece_of_name(words, first, stop)):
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
    is_one_word = stop - first == 1
    if continues_name(words, stop) or role_at(words, stop) == NATIONAL:
        return True
    if is_one_word and _is_small_number(words, stop):  # as in "France 3"
        return True
    has_article = role_at(words, stop) == OF and role_at(words, stop + 1) == THE
    if (
        stop - first - (words.role[first] == THE) == 1
        and role_at(words, stop) in (OF, HYPHEN)
        and continues_name(words, stop + 1 + has_article)
    ):
        return _is_joined(words, stop)
    if words.opens[first]:
        return False

    before = first - 1
    if words.role[before] == THE and role_at(words, before - 1) == OF:
        before -= 1
    if words.role[before] in (OF, HYPHEN):
        is_joined = _is_joined(words, before) and continues_name(words, before - 1)
        return is_joined and words.role[before - 1] != TITLE
    if words.kind[before] != UPPER or words.role[before] == TITLE:
        return False
    # Every sentence starts with a capital, so a capital there is weaker evidence.
    return not words.opens[before] or (is_one_word and words.role[before] in (OTHER, COMPASS))


@njit(nogil=True, _nrt=False)
def _is_joined(words: Words, joint: int) -> bool:
    """Whether this "of" or hyphen joins two words. A hyphen followed by a space is a dash."""
    return words.role[joint] == OF or words.end[joint] == words.start[joint + 1]


@njit(nogil=True, _nrt=False)
def _is_small_number(words: Words, token: int) -> bool:
    is_number = token < len(words.kind) and words.kind[token] == DIGIT and not words.opens[token]
    return is_number and words.end[token] - words.start[token] < 4
