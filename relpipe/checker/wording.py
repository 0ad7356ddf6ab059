"""Ways to put a relation into words: from its name, and from the sentences of its facts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

_PREPOSITIONS = {"of", "in", "by", "at", "on", "to", "for", "from", "with", "through", "after"}
_MAX_WORDS = 6
_MIN_USES = 3
_MIN_SHARE = 0.2  # of a pattern's bags that must have the relation
_PATTERNS_TRIED = 2
# "is a city in" would turn down every town, so the noun goes. In "is a member of" it is the point.
_KIND_OF_THING = re.compile(
    r"(?:(?<= is)|(?<= was)) an?(?: \w+)+?(?=(?: \w+(?:ed|orn))? (?:in|from|by) $)"
)


def from_name(relation: str) -> list[str]:
    """The likeliest reading first. An id such as P19 has none."""
    last = re.split(r"[/#:]", relation.rstrip("/"))[-1]
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", last).lower().split()
    if not words or any(map(str.isdigit, "".join(words))):
        return []
    if len(words) > 1 and words[0] in ("has", "is", "was"):
        words = words[1:]
    said, first, last = " ".join(words), words[0], words[-1]
    is_past = first.endswith(("ed", "en", "born"))
    if last == "of":
        # The stricter comes first: any minister is "a leader of" a country.
        readings = [f"X is the {said} Y.", f"X is a {said} Y."]
    elif last in _PREPOSITIONS and not first.endswith("s"):
        readings = [f"X {said} Y.", f"X was {said} Y." if is_past else f"X is {said} Y."]
    elif is_past or first.endswith("s"):
        readings = [
            f"X {said} Y.",
            *([] if is_past or len(words) > 1 else [f"Y is a {said} of X."]),
        ]
    elif "of" in words:  # "member of band", or "place of birth"
        readings = [f"The {said} of X is Y.", f"X is the {said} Y."]
    else:
        readings = [f"The {said} of X is Y.", f"Y is a {said} of X."]
    forward = [reading.replace("X", "{head}").replace("Y", "{tail}") for reading in readings]
    # KBs differ on which end is the head.
    return [*forward, readings[0].replace("X", "{tail}").replace("Y", "{head}")]


def from_sentences(
    instances: Iterable[tuple[str, Sequence[int], Sequence[str]]],
) -> dict[str, list[str]]:
    """Each relation's commonest words between the entities, given (sentence, spans, labels).

    A pattern goes only to the relation that it most often comes with. Many people who lived in a
    place "were born in" it, but the words do not say that they lived there.
    """
    labelled, uses = defaultdict[str, Counter[str]](Counter), Counter[str]()
    for sentence, spans, labels in instances:
        if pattern := _pattern(sentence, spans):
            uses[pattern] += 1
            if labels:
                labelled[pattern].update(labels)
    found = defaultdict[str, Counter[str]](Counter)
    for pattern, counts in labelled.items():
        ((relation, n),) = counts.most_common(1)
        if n >= max(_MIN_USES, _MIN_SHARE * uses[pattern]):
            found[relation][pattern] = n
    return {
        relation: [pattern for pattern, _ in counts.most_common(_PATTERNS_TRIED)]
        for relation, counts in found.items()
    }


def _pattern(sentence: str, spans: Sequence[int]) -> str | None:
    """Only plain words will do: a name, a number or a comma ties them to their sentence."""
    first, second = ("{head}", "{tail}") if spans[0] < spans[2] else ("{tail}", "{head}")
    between = sentence[min(spans[1::2]) : max(spans[0::2])]
    words = between.split()
    is_plain = "".join(words).isalpha() and between == between.lower()
    has_content = not {*words} <= _PREPOSITIONS | {"the", "a", "an", "and", "or"}
    if is_plain and has_content and len(words) <= _MAX_WORDS:
        return f"{first}{_KIND_OF_THING.sub('', between)}{second}."
    return None
