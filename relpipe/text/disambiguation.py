"""Choose which entity a name refers to, if any, from the rest of the document.

A link needs support (evidence from the context) of at least the name's doubt. See `names.py`.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.document import COMMA, NONE, QUOTE, Links, Words, continues_name, role_at
from relpipe.text.name_index import Cues, Names
from relpipe.text.names import DOUBTFUL, PINNED, SURE, VERY_DOUBTFUL
from relpipe.text.spotting import longest_name
from relpipe.text.tokens import UPPER

_REACH = (
    25  # tokens on each side of a mention, and at the start of the document, that can support it
)
_NAMED_ALREADY = 15.0
_MOST_FROM_NEIGHBOURS = 12.0
_MARGIN = 1.0  # by which the best entity must beat the next


class Context(NamedTuple):
    words: Cues
    neighbours: Cues
    named_in: np.ndarray  # [entities] the last document that named each entity unambiguously
    document: int


@njit(nogil=True, _nrt=False)
def link_sure_names(words: Words, names: Names, links: Links, context: Context) -> None:
    """Link the names that have one usual meaning. Those links then support the other names."""
    for first in range(len(links.form)):
        form, sure, n_sure = links.form[first], NONE, 0
        if form == NONE or _extra_doubt(words, first, links.stop[first], names) > 0:
            continue
        for name in range(names.offsets[form], names.offsets[form + 1]):
            fits = names.exact[name] == links.exact[first] or (
                names.exact[name] == 0 and not _is_oddly_capitalised(words, first, names)
            )
            if fits and names.doubt[name] <= SURE and names.entity[name] != sure:
                sure, n_sure = names.entity[name], n_sure + 1
        if n_sure == 1:
            context.named_in[sure] = context.document
            if names.offsets[form + 1] - names.offsets[form] == 1:
                links.form[first], links.entity[first] = NONE, sure


@njit(nogil=True, _nrt=False)
def link_other_names(words: Words, names: Names, links: Links, context: Context) -> None:
    latest, latest_stop = NONE, 0
    for first in range(len(links.form)):
        if links.form[first] != NONE:
            stop, form, exact = links.stop[first], links.form[first], links.exact[first]
            doubt = _extra_doubt(words, first, stop, names)
            # In "New York City, New York", the second name cannot mean the same entity.
            taken = (
                latest if role_at(words, first - 1) == COMMA and latest_stop == first - 1 else NONE
            )
            links.entity[first] = choose(
                words, first, stop, form, exact, doubt, taken, names, context
            )
        if links.entity[first] != NONE:
            latest, latest_stop = links.entity[first], links.stop[first]


@njit(nogil=True, _nrt=False)
def choose(
    words: Words,
    first: int,
    stop: int,
    form: int,
    exact: int,
    least_doubt: float,
    ruled_out: int,
    names: Names,
    context: Context,
) -> int:
    """Return the clearly best entity among those whose support covers their doubt, or NONE."""
    best, best_score, next_score = NONE, -np.inf, -np.inf
    for name in range(names.offsets[form], names.offsets[form + 1]):
        if names.entity[name] == ruled_out or (
            names.exact[name] != 0 and names.exact[name] != exact
        ):
            continue
        entity, doubt = names.entity[name], names.doubt[name]
        if doubt == PINNED:
            return entity
        support = _support(words, first, stop, entity, context)
        if context.named_in[entity] == context.document and names.exact[name] != 0:
            support += _NAMED_ALREADY if doubt > SURE else DOUBTFUL
        if names.exact[name] == 0 and _is_oddly_capitalised(words, first, names):
            doubt += DOUBTFUL if stop - first > 1 else 2 * VERY_DOUBTFUL
        surplus = support - max(doubt, least_doubt)
        score = surplus + names.prior[name]
        if surplus >= 0 and score > best_score:
            next_score = next_score if entity == best else best_score
            best, best_score = entity, score
        elif surplus >= 0 and entity != best:
            next_score = max(next_score, score)
    # In a lower-case KB, terms spelt alike are close in meaning, so no margin is needed.
    return best if best_score >= next_score + _MARGIN * names.capitals_tell[0] else NONE


@njit(nogil=True, _nrt=False)
def is_pinned(words: Words, first: int, names: Names) -> bool:
    form = longest_name(words, first, names)[1]
    return form != NONE and names.doubt[names.offsets[form]] == PINNED


@njit(nogil=True, _nrt=False)
def _extra_doubt(words: Words, first: int, stop: int, names: Names) -> float:
    """Return the doubt that a one-word name gets from its position in the sentence."""
    if stop - first > 1 or words.kind[first] != UPPER or not names.capitals_tell[0]:
        return SURE
    # "Brazil" in quotes is a title, and Turkey at the start of a sentence may be a bird.
    is_quoted = role_at(words, first - 1) == QUOTE and role_at(words, stop) == QUOTE
    is_plain = (
        words.opens[first] and hash_table.find(names.plain_words, words.folded[first]) != NONE
    )
    return DOUBTFUL if is_quoted else VERY_DOUBTFUL if is_plain else SURE


@njit(nogil=True, _nrt=False)
def _is_oddly_capitalised(words: Words, first: int, names: Names) -> bool:
    """A common noun with a capital in mid-sentence is usually part of some title."""
    return names.capitals_tell[0] != 0 and continues_name(words, first)


@njit(nogil=True, _nrt=False)
def _support(words: Words, first: int, stop: int, entity: int, context: Context) -> float:
    """Sum the support from description words nearby, and from KB neighbours in the document."""
    from_words = from_neighbours = 0.0
    for cue in range(context.words.offsets[entity], context.words.offsets[entity + 1]):
        key = context.words.keys[cue]
        is_near = _holds(words, first - _REACH, first, key) or _holds(
            words, stop, stop + _REACH, key
        )
        if (is_near or _holds(words, 0, _REACH, key)) and not _holds(words, first, stop, key):
            from_words += context.words.weights[cue]
    for cue in range(context.neighbours.offsets[entity], context.neighbours.offsets[entity + 1]):
        if context.named_in[context.neighbours.keys[cue]] == context.document:
            from_neighbours += context.neighbours.weights[cue]
    return from_words + min(from_neighbours, _MOST_FROM_NEIGHBOURS)


@njit(nogil=True, _nrt=False)
def _holds(words: Words, first: int, stop: int, key: int) -> bool:
    found = False
    for token in range(max(first, 0), min(stop, len(words.folded))):
        found |= words.folded[token] == key
    return found
