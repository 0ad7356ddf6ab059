"""Unlink a film, album or book where the text means a work of the same name from another year."""

from functools import cache

import numpy as np

from relpipe.ragged import row_of_each_value, take_rows
from relpipe.text.document import CLOSING, HE, OPENING, QUOTE, SHE
from relpipe.text.name_index import Cues
from relpipe.text.tokens import Tokens, word_hashes

_WORKS = ("film", "movie", "album", "novel", "series", "sitcom", "song")
_PEOPLE = ("born", "b", "actor", "actress", "director", "producer", "composer", "writer")
_YEARS = np.arange(1850, 2100)
_LEAD = 30  # opening tokens in which an article on a work gives its year


def of_another_year(
    found: np.ndarray, tokens: Tokens, roles: np.ndarray, words: Cues
) -> np.ndarray:
    """Return a mask of the mentions to unlink. A row of `found` is (first token, stop, entity)."""
    is_wrong = np.zeros(len(found), bool)
    made = _years_of_works(found[:, 2], words)
    if not made.any():
        return is_wrong
    dated = made > 0
    (first, stop, entity), made = found[dated].T, made[dated]
    document = np.searchsorted(tokens.offsets, first, "right") - 1
    last = tokens.offsets[document + 1, None] - 1

    def ahead(start: np.ndarray, n: int) -> np.ndarray:
        return np.minimum(start[:, None] + np.arange(n), last)

    # A year after the name, as in "Sabrina" (1995). Release dates can differ by one year.
    after = ahead(stop + (roles[ahead(stop, 1)[:, 0]] == QUOTE), 3)
    stated = _years(tokens.folded[after[:, 1]])
    has_year = (roles[after[:, 0]] == OPENING) & (stated > 0) & (roles[after[:, 2]] == CLOSING)

    # A biography of the person whom the film is named after: "he" was linked to the film.
    opening = tokens.folded[ahead(tokens.offsets[document], _LEAD)]
    lead = _years(opening)
    is_person = (
        np.isin(roles[first], (HE, SHE)) & (stop == first + 1) & (lead != made[:, None]).all(1)
    )
    # An article on a remake or on the book opens with the name and gives another year.
    is_other = (
        (first <= tokens.offsets[document] + 1)
        & np.isin(opening, _hashes()[0]).any(1)
        & (lead > 0).any(1)
        & (abs(lead - made[:, None]) > 1).all(1)
    )
    in_document = document * len(words.offsets) + entity
    is_wrong[dated] = (has_year & (abs(stated - made) > 1)) | np.isin(
        in_document, in_document[is_person | is_other]
    )
    return is_wrong


def _years_of_works(entities: np.ndarray, words: Cues) -> np.ndarray:
    """Return the year in each work's description ("1954 romantic film"), or 0 if there is none."""
    distinct, place = np.unique(entities, return_inverse=True)
    cues, offsets = take_rows(words.offsets, distinct)
    keys, owner = words.keys[cues], row_of_each_value(offsets)
    years = _years(keys)

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, len(distinct)).astype(np.int64)

    works, people = (summed((keys[:, None] == kind).any(1)) for kind in _hashes()[:2])
    return np.where((works > 0) & (people == 0) & (summed(years > 0) == 1), summed(years), 0)[place]


def _years(keys: np.ndarray) -> np.ndarray:
    _, _, hashes, years = _hashes()
    at = np.searchsorted(hashes, keys) % len(hashes)
    return np.where(hashes[at] == keys, years[at], 0)


@cache
def _hashes() -> tuple[np.ndarray, ...]:
    """Return the hashes of `_WORKS`, `_PEOPLE` and `_YEARS` (sorted), then the matching years."""
    years = word_hashes(list(map(str, _YEARS)))
    return word_hashes(_WORKS), word_hashes(_PEOPLE), np.sort(years), _YEARS[years.argsort()]
