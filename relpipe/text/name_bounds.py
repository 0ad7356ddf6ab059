"""Correcting where the tagger's names start and end."""

from functools import cache

import numpy as np

from relpipe.text.common_words import COMMON_WORDS
from relpipe.text.kinds import OTHER_KIND
from relpipe.text.quoted_titles import quoted_titles
from relpipe.text.tags import OUTSIDE, goes_on
from relpipe.text.tokens import DIGIT, LOWER, Tokens, word_hashes


def mend_bounds(tags: np.ndarray, tokens: Tokens, opens: np.ndarray) -> None:
    _cut_at_plain_words(tags, tokens)
    _mend_loose_ends(tags, tokens, opens)
    for first, stop in quoted_titles(tokens, opens).tolist():
        if not (goes_on(tags, first) or _is_one_name(tags, first, stop)):
            tags[first], tags[first + 1 : stop] = 1 + 2 * OTHER_KIND, 2 + 2 * OTHER_KIND


def _is_one_name(tags: np.ndarray, first: int, stop: int) -> bool:
    return all(goes_on(tags, token) for token in range(first + 1, stop))


def _cut_at_plain_words(tags: np.ndarray, tokens: Tokens) -> None:
    """Only small words, such as "of" and "van", join a name. "A Group bought B Group" is two."""
    inner = np.flatnonzero((tags != OUTSIDE) & (tokens.kind == LOWER))
    inner = inner[(tokens.exact[inner] == tokens.folded[inner]) & (tags[inner] % 2 == 0)]
    is_apart = tokens.start[inner] > tokens.end[inner - 1]
    is_long = tokens.end[inner] - tokens.start[inner] > 3
    for token in inner[is_apart & is_long & ~np.isin(tokens.folded[inner], _joining())].tolist():
        first, stop = token, token + 1
        while tags[first] and goes_on(tags, first - 1) and tokens.kind[first - 1] == LOWER:
            first -= 1
        while goes_on(tags, stop) and tokens.kind[stop] == LOWER:
            stop += 1
        tags[first:stop] = OUTSIDE
        if goes_on(tags, stop):
            tags[stop] -= 1


def _mend_loose_ends(tags: np.ndarray, tokens: Tokens, opens: np.ndarray) -> None:
    """No name ends as "Free State of" or "Ban Ki-" do. It takes in what follows, or is cut."""
    is_last = np.append((tags[1:] % 2 == 1) | (tags[1:] == OUTSIDE), True)
    last = np.flatnonzero(is_last & (tags != OUTSIDE) & (tags % 2 == 0))
    is_hyphen = tokens.characters[tokens.start[last]] == ord("-")
    is_small = (tokens.start[last] > tokens.end[last - 1]) & np.isin(tokens.exact[last], _joining())
    for token in last[is_hyphen | is_small].tolist():
        following = token + 1
        if following == len(tags) or opens[following]:
            tags[token] = OUTSIDE
        elif tags[following]:
            tags[following] += tags[following] % 2
        elif tokens.start[following] == tokens.end[token] and tokens.kind[following] >= DIGIT:
            tags[following] = tags[token]
        else:
            tags[token] = OUTSIDE


@cache
def _joining() -> np.ndarray:
    return word_hashes(COMMON_WORDS)
