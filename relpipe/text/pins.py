"""A pinned name links to its entity, whatever the rules after spotting make of it."""

import numpy as np
from numba import njit

from relpipe.text.document import NONE, Links, put
from relpipe.text.name_index import Names
from relpipe.text.names import PINNED


@njit(nogil=True)
def spotted_pins(names: Names, links: Links) -> list[tuple[int, int, int]]:
    """Return the first token, stop and entity of each pinned name. Call it right after spotting."""
    pins = []
    for first, form in enumerate(links.form):
        if form != NONE:
            for name in range(names.offsets[form], names.offsets[form + 1]):
                if names.doubt[name] == PINNED and names.exact[name] in (0, links.exact[first]):
                    pins.append((first, links.stop[first], names.entity[name]))
                    break
    return pins


@njit(nogil=True)
def restore_pins(pins: list[tuple[int, int, int]], links: Links) -> np.ndarray:
    """Link the pins again, and return whether each token starts a link that must stay."""
    is_pinned = np.zeros(len(links.stop), np.bool_)
    for first, stop, entity in pins:
        around = first  # where a link that holds the pin may start
        while around > 0 and not links.stop[around]:
            around -= 1
        if links.stop[around] >= stop and links.entity[around] == entity:
            is_pinned[around] = True
            continue
        if links.stop[around] > first:
            links.stop[around], links.entity[around] = 0, NONE
        put(links, first, stop, entity)
        is_pinned[first] = True
    return is_pinned
