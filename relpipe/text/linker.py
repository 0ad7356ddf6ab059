"""Link documents to the KB: find names, choose entities, resolve pronouns and abbreviations."""

import inspect
import zlib
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from relpipe.text import (
    abbreviations,
    disambiguation,
    discovery,
    document,
    initials,
    pins,
    qualifiers,
    spotting,
    subject,
)
from relpipe.text.abbreviations import link_abbreviations
from relpipe.text.dated_works import of_another_year
from relpipe.text.disambiguation import Context, link_other_names, link_sure_names
from relpipe.text.discovery import discover
from relpipe.text.document import NONE, Links, Words, no_links, part
from relpipe.text.name_index import IDLE_NOUN, Cues, NameIndex, Names
from relpipe.text.pins import restore_pins, spotted_pins
from relpipe.text.qualifiers import unlink_namesakes
from relpipe.text.spotting import spot_names
from relpipe.text.subject import link_subject
from relpipe.text.tagger import tagger
from relpipe.text.tokens import Tokens

_RULES = (
    document,
    spotting,
    disambiguation,
    subject,
    qualifiers,
    abbreviations,
    initials,
    pins,
    discovery,
)
STEPS = ("spotting", "subject", "disambiguation", "qualifiers", "abbreviations")
UNDECIDED = -2
_NO_TRACE = np.zeros((len(STEPS), 0), np.int64)


class Linked(NamedTuple):
    """Linked mentions, in reading order."""

    first: np.ndarray  # [mentions] first token
    stop: np.ndarray  # [mentions] token after the last
    entity: np.ndarray  # [mentions] number in the name index, or past it as `discovery` says


def words_of(tokens: Tokens, opens: np.ndarray, index: NameIndex, discovers: bool = False) -> Words:
    """The tokens, with the tagger's names if anything will read them."""
    is_tagged = discovers or index.names.capitals_tell[0]
    return Words.of(tokens, opens, tagger().tags(tokens, opens) if is_tagged else None)


def link(
    tokens: Tokens,
    words: Words,
    titles: Tokens,
    index: NameIndex,
    discovers: bool = False,
    trace: np.ndarray = _NO_TRACE,
) -> Linked:
    """Link the mentions in each text of `tokens`. Each text is one document.

    To debug a single document, pass `trace` [STEPS, tokens]. It receives the entity at each token
    after each step.
    """
    found = _compiled()(
        words,
        tokens.offsets,
        tokens.characters,
        Words.of(titles, titles.opens_line),
        titles.offsets,
        index.names,
        index.words,
        index.neighbours,
        index.flags,
        discovers,
        trace,
    )
    is_kept = found[:, 2] >= len(index.flags)
    known = found[~is_kept]
    # Drop unused common nouns only now, so that they could support other links.
    is_idle, is_pinned = index.flags[known[:, 2]] & IDLE_NOUN > 0, known[:, 3] > 0
    is_namesake = of_another_year(known[:, :3], tokens, words.role, index.words)
    is_kept[~is_kept] = ~is_idle & (is_pinned | ~is_namesake)
    return Linked(*found[is_kept, :3].T)


@njit(nogil=True)
def _note(links: Links, states: np.ndarray) -> None:
    for token in range(len(states)):
        states[token] = UNDECIDED if links.form[token] != NONE else links.entity[token]


@cache
def _compiled() -> Any:
    # Numba's cache misses edits to other files, so put a hash of the rules' source in the closure.
    rules = zlib.crc32("".join(map(inspect.getsource, _RULES)).encode())

    @njit(cache=True, nogil=True)
    def link_all(
        all_words: Words,
        offsets: np.ndarray,
        characters: np.ndarray,
        titles: Words,
        title_offsets: np.ndarray,
        names: Names,
        described_by: Cues,
        neighbours: Cues,
        flags: np.ndarray,
        discovers: bool,
        trace: np.ndarray,
    ) -> np.ndarray:
        assert rules >= 0
        found, n = np.empty((offsets[-1], 4), np.int64), 0
        named_in = np.full(len(neighbours.offsets), NONE, np.int32)
        for number in range(len(offsets) - 1):
            begin = offsets[number]
            words = part(all_words, begin, offsets[number + 1])
            title = part(titles, title_offsets[number], title_offsets[number + 1])
            links, context = (
                no_links(len(words.kind)),
                Context(described_by, neighbours, named_in, number),
            )

            spot_names(words, names, links)
            pinned = spotted_pins(names, links)
            _note(links, trace[0])
            link_sure_names(words, names, links, context)
            topic = link_subject(title, words, names, links, context)
            _note(links, trace[1])
            link_other_names(words, names, links, context)
            links.form[:] = NONE
            _note(links, trace[2])
            unlink_namesakes(words, names, flags, links, context, topic)
            _note(links, trace[3])
            if discovers:
                discover(title, words, names, links, context, topic, len(flags))
            link_abbreviations(words, characters, links)
            is_pinned = restore_pins(pinned, links)
            _note(links, trace[4])

            for first in np.flatnonzero(links.entity != NONE):
                found[n, 0], found[n, 1], found[n, 2] = (
                    begin + first,
                    begin + links.stop[first],
                    links.entity[first],
                )
                found[n, 3] = is_pinned[first]
                n += 1
        return found[:n]

    return link_all
