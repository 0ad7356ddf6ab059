"""What the checker is asked: a sentence, and a fact put into words."""

import hashlib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

_PRONOUNS = dict.fromkeys(["he", "she", "it"], "") | dict.fromkeys(["his", "her", "its"], "'s")


class Question(NamedTuple):
    sentence: str
    claim: str

    def key(self, checker: str) -> int:
        """What its answer is stored under. It holds no text, and copies of a sentence share it."""
        digest = hashlib.sha256("\0".join([checker, *self]).encode(errors="replace")).digest()
        return int.from_bytes(digest[:8], signed=True)


Ask = Callable[[Sequence[Question]], np.ndarray]
"""Gives the probability that each sentence states its claim."""


def question(
    sentence: str, spans: Sequence[int], names: Sequence[str | None], phrase: str
) -> Question:
    """The claim uses the sentence's own words for the entities, but their `names` for pronouns."""
    said = {}
    ends = zip(spans[0::2], spans[1::2], ("head", "tail"), names, strict=True)
    for start, end, role, name in sorted(ends, reverse=True):
        said[role] = sentence[start:end]
        if name and not said[role].isupper() and said[role].lower() in _PRONOUNS:
            sentence = sentence[:start] + name + _PRONOUNS[said[role].lower()] + sentence[end:]
            said[role] = name
    return Question(sentence, re.sub(r"\{(head|tail)\}", lambda role: said[role[1]], phrase))
