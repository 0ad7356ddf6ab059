"""What the linker's rules work on: one document's tokens, and the links found in it so far."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.common_words import COMMON_WORDS, PRONOUNS, RELATIVES, TITLES
from relpipe.text.tags import OUTSIDE, goes_on
from relpipe.text.tokens import UPPER, Tokens, word_hashes

NONE = -1

(
    OTHER,
    COMMON,
    TITLE,
    RELATIVE,
    HE,
    SHE,
    IT,
    OF,
    THE,
    BORN,
    NATIONAL,
    HYPHEN,
    COMMA,
    QUOTE,
    OPENING,
    CLOSING,
    AND,
    LEGAL_FORM,
    IS,
) = range(19)
"""What a token is to the rules."""

_WORDS = {
    HE: PRONOUNS["he"],
    SHE: PRONOUNS["she"],
    IT: PRONOUNS["it"],
    OF: ["of"],
    THE: ["the"],
    BORN: ["born"],
    NATIONAL: ["national"],  # "Brazil national team" is not Brazil.
    HYPHEN: ["-"],
    COMMA: [","],
    QUOTE: ['"'],
    OPENING: ["("],
    CLOSING: [")"],
    AND: ["and", "or"],
    LEGAL_FORM: ["inc", "corp", "ltd", "llc", "plc"],  # "Apple Inc." is Apple.
    IS: ["is", "was"],
    TITLE: TITLES,
    RELATIVE: RELATIVES,
    COMMON: COMMON_WORDS,
}


class Words(NamedTuple):
    """A value per token."""

    folded: np.ndarray
    exact: np.ndarray
    kind: np.ndarray
    role: np.ndarray
    start: np.ndarray  # in `characters`
    end: np.ndarray
    opens: np.ndarray  # whether it is the first of a sentence
    tag: np.ndarray  # as `tags` defines them

    @classmethod
    def of(cls, tokens: Tokens, opens: np.ndarray, tags: np.ndarray | None = None) -> "Words":
        slots, roles = _lexicon()
        role = roles[hash_table.find_all(slots, tokens.folded)]
        tags = np.zeros(len(role), np.uint8) if tags is None else _without_legal_forms(tags, role)
        spans = tokens.start, tokens.end
        return cls(tokens.folded, tokens.exact, tokens.kind, role, *spans, opens, tags)


class Links(NamedTuple):
    """A value per token, which means something where a name starts."""

    stop: np.ndarray  # the token after the name, or 0 where none starts
    form: np.ndarray  # the name's number in the index, or NONE
    exact: np.ndarray  # its hash as written
    entity: np.ndarray  # NONE until it is linked


@njit(nogil=True)
def part(words: Words, first: int, stop: int) -> Words:
    return Words(
        words.folded[first:stop],
        words.exact[first:stop],
        words.kind[first:stop],
        words.role[first:stop],
        words.start[first:stop],
        words.end[first:stop],
        words.opens[first:stop],
        words.tag[first:stop],
    )


@njit(nogil=True)
def no_links(n: int) -> Links:
    return Links(np.zeros(n, np.int64), np.full(n, NONE), np.zeros(n, np.int64), np.full(n, NONE))


@njit(nogil=True, _nrt=False)
def put(links: Links, first: int, stop: int, entity: int) -> None:
    """Settle a stretch of tokens, over whatever was spotted in it."""
    for token in range(first, stop):
        links.stop[token], links.form[token], links.entity[token] = 0, NONE, NONE
    links.stop[first], links.entity[first] = stop, entity


@njit(nogil=True, _nrt=False)
def role_at(words: Words, token: int) -> int:
    return words.role[token] if 0 <= token < len(words.role) else OTHER


@njit(nogil=True, _nrt=False)
def continues_name(words: Words, token: int) -> bool:
    """Whether `token` is capitalised for a better reason than opening a sentence."""
    return 0 <= token < len(words.kind) and words.kind[token] == UPPER and not words.opens[token]


def _without_legal_forms(tags: np.ndarray, role: np.ndarray) -> np.ndarray:
    tags = tags.copy()
    for token in np.flatnonzero(role == LEGAL_FORM).tolist():
        token -= token > 0 and role[token - 1] == COMMA
        while goes_on(tags, token):
            tags[token], token = OUTSIDE, token + 1
    return tags


@cache
def _lexicon() -> tuple[np.ndarray, np.ndarray]:
    words = [word for group in _WORDS.values() for word in group]
    roles = [role for role, group in _WORDS.items() for _ in group]
    return hash_table.build(word_hashes(words)), np.array([*roles, OTHER], np.uint8)
