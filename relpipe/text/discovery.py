"""Turn the tagged names that the linker left into entities, within one document.

A new entity's number is `first_new` plus the first token of the mention that names it. A new
subject has no such mention, so its number is `first_new` plus the number of tokens.
"""

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.disambiguation import Context
from relpipe.text.document import (
    COMMA,
    NONE,
    OTHER,
    QUOTE,
    THE,
    Links,
    Words,
    continues_name,
    put,
    role_at,
)
from relpipe.text.kinds import OTHER_KIND, PERSON, PLACE
from relpipe.text.name_index import MAX_NAME_TOKENS, Names
from relpipe.text.names import VERY_DOUBTFUL
from relpipe.text.qualifiers import is_list, may_lie_in
from relpipe.text.spotting import is_piece_of_name, longest_name
from relpipe.text.subject import bare_length, is_life, spread_subject
from relpipe.text.tags import OUTSIDE, goes_on
from relpipe.text.tokens import DIGIT, UPPER

_LONGEST_NAME = 12  # tokens


@njit(nogil=True)
def discover(
    title: Words,
    words: Words,
    names: Names,
    links: Links,
    context: Context,
    subject: int,
    first_new: int,
) -> None:
    """`subject` is the KB's entity for the title, or NONE."""
    _mark_tagged(words, links, first_new)
    if subject == NONE and _mark_title(title, words, links):
        spread_subject(title, words, links, first_new + len(words.kind))
        _mark_tagged(words, links, first_new)
    _settle(words, names, links, context, first_new)


@njit(nogil=True, _nrt=False)
def kind_at(words: Words, token: int) -> int:
    return (words.tag[token] - 1) // 2 if token < len(words.tag) else NONE


@njit(nogil=True, _nrt=False)
def has_region(words: Words, stop: int) -> bool:
    """Whether the name that ends at `stop` is a place with another after it: "Peru, Kansas"."""
    return role_at(words, stop) == COMMA and kind_at(words, stop - 1) == PLACE == kind_at(
        words, stop + 1
    )


@njit(nogil=True, _nrt=False)
def _mark_tagged(words: Words, links: Links, first_new: int) -> None:
    """Make each tagged name that overlaps no link an entity of its own."""
    linked_until = 0
    for first in range(len(words.tag)):
        if links.entity[first] != NONE:
            linked_until = links.stop[first]
        if words.tag[first] % 2 == 0 or first < linked_until:
            continue
        stop, is_free = first + 1, True
        while goes_on(words.tag, stop):
            is_free &= links.entity[stop] == NONE
            stop += 1
        if (
            is_free
            and stop - first <= _LONGEST_NAME
            and words.end[stop - 1] > words.start[first] + 1
        ):
            put(links, first, stop, first_new + first)


@njit(nogil=True)
def _mark_title(title: Words, words: Words, links: Links) -> bool:
    """If the title is a name, and no headline or common noun, mark its uses and return True."""
    n = bare_length(title)
    if not 0 < n <= _LONGEST_NAME:
        return False
    uses = [
        first
        for first in np.flatnonzero(
            words.exact[: max(0, len(words.kind) - n + 1)] == title.exact[0]
        )
        if (words.exact[first : first + n] == title.exact[:n]).all()
        and not is_piece_of_name(words, first, first + n)
    ]
    is_name = is_life(title, words)
    for first in uses:
        is_name |= words.tag[first + n - 1] != OUTSIDE and words.tag[first] != OUTSIDE
        is_name |= _is_quoted(words, first, first + n) and not words.opens[first]
        is_name |= n > 1 and first <= 1 and words.kind[first + n - 1] == UPPER
    for first in uses if is_name else uses[:0]:
        # It must not cut a linked name in two.
        earlier = links.stop[max(0, first - MAX_NAME_TOKENS) : first]
        if (earlier <= first).all() and links.stop[first : first + n].max() <= first + n:
            put(links, first, first + n, NONE)
    return is_name


@njit(nogil=True)
def _settle(words: Words, names: Names, links: Links, context: Context, first_new: int) -> None:
    """Give each marked name the entity that the document or the KB has for it, if any."""
    mentions = np.flatnonzero(links.entity != NONE)
    called = {0: NONE}  # entities by the key of a name
    full_names = {0: NONE}  # first tokens by the key of a short name
    for first in mentions[::-1]:  # A short name that comes before any full one takes the first.
        if links.entity[first] != first_new + first and words.tag[links.stop[first] - 1] != OUTSIDE:
            called[_key(words, first, links.stop[first])] = links.entity[first]
        _note_short_names(words, first, links.stop[first], full_names)

    _mark_surnames(words, links, full_names, first_new)
    mentions = np.flatnonzero(links.entity != NONE)
    for first in mentions:
        stop = links.stop[first]
        if links.entity[first] == first_new + first:
            key = _key(words, first, stop)
            short = key if key in full_names else hash_table.chain(key, kind_at(words, first))
            if short in full_names and not has_region(words, stop):
                links.entity[first] = links.entity[full_names[short]]
            elif key in called:
                links.entity[first] = called[key]
            else:
                links.entity[first] = _unless_known(words, first, names, links, context, first_new)
                if links.entity[first] != NONE:
                    called[key] = links.entity[first]
        _note_short_names(words, first, stop, full_names)
    for first in mentions:  # A later full name may have turned out to be another's.
        if first_new <= links.entity[first] < first_new + len(words.kind):
            links.entity[first] = links.entity[links.entity[first] - first_new]


@njit(nogil=True)
def _mark_surnames(words: Words, links: Links, full_names: dict[int, int], first_new: int) -> None:
    """The tagger passes over many surnames that are also words, such as Knight."""
    taken_until = 0
    for token in range(len(words.kind)):
        taken_until = max(taken_until, links.stop[token])
        if (
            token >= taken_until
            and words.tag[token] == OUTSIDE
            and continues_name(words, token)
            and _key(words, token, token + 1) in full_names
            and not is_piece_of_name(words, token, token + 1)
        ):
            put(links, token, token + 1, first_new + token)


@njit(nogil=True)
def _note_short_names(words: Words, first: int, stop: int, full_names: dict[int, int]) -> None:
    """A surname stands for its person, whatever its tag. A given name must be tagged a person."""
    if stop - first > 1 and words.kind[stop - 1] > DIGIT and kind_at(words, stop - 1) == PERSON:
        full_names[hash_table.chain(_key(words, first, first + 1), PERSON)] = first
        for surname in range(first + 1, stop):
            full_names[_key(words, surname, stop)] = first


@njit(nogil=True)
def _unless_known(
    words: Words, first: int, names: Names, links: Links, context: Context, first_new: int
) -> int:
    """Return a new entity, unless the name is the KB's or is a mere adjective, such as "German"."""
    stop, (end, form, exact) = links.stop[first], longest_name(words, first, names)
    known, n_known = NONE, 0
    is_elsewhere = has_region(words, stop) and not is_list(words, first)
    for name in range(names.offsets[form], names.offsets[form + 1]) if end == stop else range(0):
        if names.exact[name] == exact and (n_known == 0 or names.entity[name] != known):
            known = names.entity[name] if names.doubt[name] < VERY_DOUBTFUL else NONE
            n_known += 1
            if is_elsewhere and NONE < links.entity[stop + 1] < first_new:
                entity = np.int64(names.entity[name])
                is_elsewhere = not may_lie_in(entity, words, first, stop + 1, links, names, context)
    if n_known and not is_elsewhere:
        # The linker could not tell whether the KB's entity is meant, so neither can this. But a
        # short code that is used as a name has seldom another meaning.
        is_code = stop - first == 1 and words.end[first] - words.start[first] == 2
        return known if n_known == 1 and is_code else NONE
    if stop - first == 1 and words.role[first] != OTHER:  # such as "We" or "President"
        return NONE
    is_adjective = kind_at(words, first) == OTHER_KIND and stop - first == 1
    return NONE if is_adjective and not _is_quoted(words, first, stop) else first_new + first


@njit(nogil=True, _nrt=False)
def _key(words: Words, first: int, stop: int) -> int:
    key = 0
    for token in range(first + (words.role[first] == THE and stop - first > 1), stop):
        key = hash_table.chain(key, words.folded[token])
    return key


@njit(nogil=True, _nrt=False)
def _is_quoted(words: Words, first: int, stop: int) -> bool:
    return role_at(words, first - 1) == QUOTE == role_at(words, stop)
