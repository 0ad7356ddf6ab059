"""Finding the mentions of KB entities in documents, and turning away the matches that are junk."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.common_words import COMMON_WORDS, TITLES
from relpipe.text.hash_table import MISSING
from relpipe.text.name_index import ANY_CASE, IS_ALIAS, NEEDS_FULL_NAME, Names
from relpipe.text.tokens import LOWER, UPPER, Tokens, word_hashes

DOMINANCE = 3
"""How many times more prominent than its namesakes an entity must be to get a shared name."""


class Mentions(NamedTuple):
    """In reading order, never overlapping."""

    first: np.ndarray  # [mentions] first token
    stop: np.ndarray  # [mentions] token after the last
    entity: np.ndarray  # [mentions] number in the name index


class _Lexicon(NamedTuple):
    common: np.ndarray  # hash tables
    titles: np.ndarray
    hyphen: int  # word hash


def link(tokens: Tokens, opens_sentence: np.ndarray, names: Names) -> Mentions:
    """Link each text of `tokens` as one document."""
    return Mentions(*_link(tokens, opens_sentence, names, _lexicon()).T)


@cache
def _lexicon() -> _Lexicon:
    common, titles = (hash_table.build(word_hashes(words)) for words in (COMMON_WORDS, TITLES))
    return _Lexicon(common, titles, word_hashes(["-"])[0])


@njit(cache=True, nogil=True)
def _link(tokens: Tokens, opens: np.ndarray, names: Names, lexicon: _Lexicon) -> np.ndarray:
    found = np.empty((len(opens), 3), np.int64)
    n = 0
    # The last document to have named each entity beyond doubt.
    named_in = np.full(len(names.prominence), -1, np.int32)
    for document in range(len(tokens.offsets) - 1):
        begin, end = tokens.offsets[document], tokens.offsets[document + 1]
        lower_case = hash_table.build(tokens.folded[begin:end][tokens.kind[begin:end] == LOWER])
        first = begin
        while first < end:
            stop, form, exact = _longest_name(tokens, first, end, names)
            if form == MISSING:
                first += 1
                continue
            entity = _choose_entity(names, form, exact, named_in, document)
            if entity != MISSING and tokens.kind[first] == UPPER:
                is_word = hash_table.find(lower_case, tokens.folded[first]) != MISSING
                is_proper = not names.flags[names.offsets[form]] & ANY_CASE
                if is_proper and (
                    (is_word and stop - first == 1 and opens[first])
                    or _is_inside_longer_name(tokens, opens, first, stop, end, lexicon)
                ):
                    entity = MISSING
            if entity != MISSING:
                found[n, 0], found[n, 1], found[n, 2] = first, stop, entity
                named_in[entity] = document
                n += 1
            first = stop
    return found[:n]


@njit(cache=True, nogil=True, inline="always")
def _longest_name(tokens: Tokens, first: int, end: int, names: Names) -> tuple[int, int, int]:
    """The end, form and exact hash of the longest name that starts at token `first`."""
    best = (first, MISSING, 0)
    folded = exact = 0
    for token in range(first, end):
        folded = hash_table.chain(folded, tokens.folded[token])
        form = hash_table.find(names.slots, folded)
        if form == MISSING:
            break
        exact = hash_table.chain(exact, tokens.exact[token])
        for name in range(names.offsets[form], names.offsets[form + 1]):
            if names.exact[name] == exact or names.flags[name] & ANY_CASE:
                best = (token + 1, form, exact)
    return best


@njit(cache=True, nogil=True)
def _choose_entity(names: Names, form: int, exact: int, named_in: np.ndarray, document: int) -> int:
    """The entity that the document has already named, or else a clearly most prominent one."""
    best, best_weight, rival_weight = MISSING, 0.0, 0.0
    for name in range(names.offsets[form], names.offsets[form + 1]):
        entity, flags = names.entity[name], names.flags[name]
        if names.exact[name] != exact and not flags & ANY_CASE:
            continue
        if named_in[entity] == document:
            return entity
        if flags & NEEDS_FULL_NAME or entity == best:
            continue
        weight = (1 + names.prominence[entity]) / (DOMINANCE if flags & IS_ALIAS else 1)
        if weight > best_weight:
            best, best_weight, rival_weight = entity, weight, best_weight
        else:
            rival_weight = max(rival_weight, weight)
    return best if best_weight >= DOMINANCE * rival_weight else MISSING


@njit(cache=True, nogil=True)
def _is_inside_longer_name(
    tokens: Tokens, opens: np.ndarray, first: int, stop: int, end: int, lexicon: _Lexicon
) -> bool:
    """Whether capitalised words go on around a match, as around Good in "Cape of Good Hope"."""
    if stop < end and not opens[stop] and tokens.kind[stop] == UPPER:
        return True
    if opens[first]:
        return False
    before = first - 1
    if tokens.folded[before] == lexicon.hyphen and not opens[before]:
        return tokens.kind[before - 1] == UPPER and stop - first == 1
    word = tokens.folded[before]
    if tokens.kind[before] != UPPER or hash_table.find(lexicon.titles, word) != MISSING:
        return False
    # Any word is capitalised at the start of a sentence, so there it tells less.
    is_common = hash_table.find(lexicon.common, word) != MISSING
    return not (opens[before] and (is_common or stop - first > 1))
