"""Find which linker rule stopped a name from linking to an entity."""

import numpy as np

from relpipe.text.document import NONE
from relpipe.text.linker import STEPS, UNDECIDED, link, words_of
from relpipe.text.name_index import IDLE_NOUN, NameIndex
from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise

# The reason to show for a name that each step of the linker drops.
_LOST_AT = dict(
    zip(
        STEPS,
        (
            "it looks like a piece of a longer name",
            "the document's title gives the name another meaning",
            "the name is ambiguous, and nothing nearby supports this meaning over the others",
            "the region after it shows that another place of that name is meant",
            "the document defines it as an abbreviation of something else",
        ),
        strict=True,
    )
)


def refusal(
    text: str, title: str | None, start: int, end: int, entity_id: str, index: NameIndex
) -> str | None:
    """Return why `text[start:end]` does not link to the entity, or None if it does."""
    entity = index.entity_ids.index(entity_id).as_py()
    if entity >= 0 and index.flags[entity] & IDLE_NOUN:
        return "it is a common noun, and the relations to extract are between proper names"
    if entity not in index.entities_named(text[start:end]):
        return "the linker skips it: it is blocked, a function word, or capitalised differently"
    tokens = tokenise([text])
    trace = np.full((len(STEPS), len(tokens.start)), NONE)
    words = words_of(tokens, sentence_openers([text], tokens), index)
    linked = link(tokens, words, tokenise([title or ""]), index, trace=trace)
    first = np.searchsorted(tokens.end, start, "right")
    if entity in linked.entity[linked.first == first]:
        return None
    for step, state in zip(STEPS, trace[:, first], strict=True):
        if state not in (UNDECIDED, entity):
            return _LOST_AT[step]
    return "the text means a work from another year"
