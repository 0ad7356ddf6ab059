"""Which of the linker's rules kept a name from linking to an entity."""

import numpy as np

from relpipe.text.document import NONE
from relpipe.text.linker import STEPS, UNDECIDED, link
from relpipe.text.name_index import IDLE_NOUN, NameIndex
from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise

# Why a name was lost at each of the linker's steps.
_LOST_AT = dict(
    zip(
        STEPS,
        (
            "it is taken for a piece of a longer name",
            "the document's title gives the name another meaning",
            "the name is doubtful, and nothing nearby supports this meaning over the others",
            "the region after it shows a namesake",
            "the document defines it as an abbreviation of something else",
        ),
        strict=True,
    )
)


def refusal(
    text: str, title: str | None, start: int, end: int, entity_id: str, index: NameIndex
) -> str | None:
    """Why the name from `start` to `end` of a document does not link, or None if it does."""
    entity = index.entity_ids.index(entity_id).as_py()
    if entity >= 0 and index.flags[entity] & IDLE_NOUN:
        return "it is a common noun, and the relations to extract hold only names"
    if entity not in index.entities_named(text[start:end]):
        return "the linker does not look for it: it is blocked, a function word, or in another case"
    tokens = tokenise([text])
    trace = np.full((len(STEPS), len(tokens.start)), NONE)
    linked = link(tokens, sentence_openers([text], tokens), [title or ""], index, trace)
    first = np.searchsorted(tokens.end, start, "right")
    for step, state in zip(STEPS, trace[:, first], strict=True):
        if state not in (UNDECIDED, entity):
            return _LOST_AT[step]
    is_linked = entity in linked.entity[linked.first == first]
    return None if is_linked else "the text means a work of another year"
