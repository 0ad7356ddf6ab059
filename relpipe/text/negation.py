"""Detect sentences that negate the relation between two entities."""

import re
from collections.abc import Sequence

_CLAUSE_BREAK = re.compile(
    r"[,;:()]|[.!?]\s|\b(?:but|and|until|because|although|though|while|when|before|after)\b", re.I
)
# Match only in lower case or at the start, because "Never Say Never Again" is a title.
_NEGATION = re.compile(
    r"(?:\b(?:not|never|cannot|neither|nor|no)|n['’]t|^\s*(?:No|Neither|Never))"
    r"\b(?![.-]| (?:only|just|far|long|later|doubt)\b)"
)


def is_negated(sentence: str, spans: Sequence[int]) -> bool:
    """Whether the clause that leads up to the later entity has a "not" or a similar word."""
    (start, end), (later, _) = sorted([tuple(spans[:2]), tuple(spans[2:])])
    before = f"{sentence[:start]}X{sentence[end:later]}"
    # The first search is a fast path: few sentences have any negation.
    return bool(_NEGATION.search(before) and _NEGATION.search(_CLAUSE_BREAK.split(before)[-1]))
