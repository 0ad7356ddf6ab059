"""A tag for each token, which says where names are and of what kind."""

import numpy as np
from numba import njit

from relpipe.text.kinds import KINDS
from relpipe.text.tokens import Tokens

OUTSIDE = 0
N_TAGS = 1 + 2 * len(KINDS)
"""A name of kind k opens with the tag 1 + 2k, and goes on with 2 + 2k."""


def tags_of_spans(start: np.ndarray, end: np.ndarray, kind: np.ndarray, of: Tokens) -> np.ndarray:
    """The tags that mark these names, whose offsets count code points."""
    tags = np.zeros(len(of.start), np.uint8)
    bounds = np.searchsorted(of.end, start, "right"), np.searchsorted(of.start, end)
    for first, stop, own in zip(*bounds, kind, strict=True):
        tags[first:stop] = 2 + 2 * own
        tags[first : min(first + 1, stop)] = 1 + 2 * own
    return tags


@njit(cache=True, nogil=True)
def goes_on(tags: np.ndarray, token: int) -> bool:
    """Whether `token` continues the name of the token before it."""
    return 0 < token < len(tags) and tags[token] != OUTSIDE and tags[token] % 2 == 0
