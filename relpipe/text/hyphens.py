"""Joining the pieces of a hyphenated name, such as "Emilia-Romagna" or "Kim Jong-un"."""

from collections.abc import Callable

import numpy as np

from relpipe.ragged import row_of_each_value
from relpipe.text.kinds import OTHER_KIND, PERSON
from relpipe.text.tags import OUTSIDE, goes_on
from relpipe.text.tokens import DIGIT, LOWER, Tokens

_RARE = 19  # bits. A commoner word after a name is English, as in "London-based".


def join_at_hyphens(
    tags: np.ndarray, tokens: Tokens, rarity_of: Callable[[np.ndarray], np.ndarray]
) -> None:
    hyphens = np.flatnonzero(tokens.characters[tokens.start[1:-1]] == ord("-")) + 1
    text = row_of_each_value(tokens.offsets)
    hyphens = hyphens[
        (tokens.end[hyphens - 1] == tokens.start[hyphens])
        & (tokens.end[hyphens] == tokens.start[hyphens + 1])
        & (tokens.kind[hyphens + 1] >= DIGIT)
        & (text[hyphens - 1] == text[hyphens + 1])
    ]
    is_free = tags != OUTSIDE
    is_free[hyphens - 1] = is_free[hyphens + 1] = False
    word_in_text = tokens.exact + text
    # A text on "the Iran-Iraq war" also names each country by itself.
    are_two = np.isin(word_in_text[[hyphens - 1, hyphens + 1]], word_in_text[is_free]).all(0)
    hyphens = hyphens[~are_two]
    are_rare = rarity_of(tokens.folded[hyphens + 1]) >= _RARE
    for hyphen, is_rare in zip(hyphens.tolist(), are_rare.tolist(), strict=True):
        if tags[hyphen - 1] != OUTSIDE and _is_inside_name(hyphen, tags, tokens, is_rare):
            _join(hyphen, tags)


def _is_inside_name(hyphen: int, tags: np.ndarray, tokens: Tokens, is_rare: bool) -> bool:
    """`is_rare` is said of the word after the hyphen."""
    before, after = hyphen - 1, hyphen + 1
    if tokens.kind[after] == LOWER:
        ending = tokens.characters[tokens.end[after] - 2 : tokens.end[after]].tolist()
        is_given_name = tags[before] == 2 + 2 * PERSON and ending != [ord("e"), ord("d")]
        return is_given_name or is_rare
    # The tagger's last kind holds adjectives, as in "anti-Bush" and "African-American".
    is_adjective = tags[before] == 1 + 2 * OTHER_KIND
    return not (is_adjective and (tags[after] == tags[before] or tokens.kind[before] == LOWER))


def _join(hyphen: int, tags: np.ndarray) -> None:
    stop = hyphen + 2
    while goes_on(tags, stop):
        stop += 1
    tags[hyphen:stop] = tags[hyphen - 1] + tags[hyphen - 1] % 2
