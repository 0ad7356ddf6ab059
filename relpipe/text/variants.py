"""Other ways to write a common noun, for KBs of lower-case terms such as biomedical ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import permutations

_SPELLING_RULES = [
    (re.compile(pattern), other)
    for pattern, other in [
        (r"[ao]e(?=[a-z]{2})", "e"),  # British and American
        (r"(?<![ao])e(?=mi[ac]|morr|mat|mol)", "ae"),
        (r"\be(?=dema|strog|soph)", "oe"),
        (r"ia$", "ic"),
        (r"ies$", "y"),  # singular and plural
        (r"(?<![siu])s$", ""),
        (r"(?<![aeo])y$", "ies"),
        (r"(?<![sy])$", "s"),
    ]
]
_MIN_ENTITIES = 2
_MAX_NAMES = 200
_MAX_SYNONYMS = 12


def learn_synonyms(names_of_each: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    """Find words that replace each other in several entities' names, like "renal" and "kidney"."""
    swaps: Counter[tuple[str, str]] = Counter()
    for names in names_of_each:
        fillers = defaultdict(set)
        for words in [name.lower().split() for name in names][:_MAX_NAMES]:
            for place, word in enumerate(words if len(words) > 1 else []):
                fillers[place, *words[:place], *words[place + 1 :]].add(word)
        swaps.update({swap for words in fillers.values() for swap in permutations(words, 2)})
    synonyms: dict[str, list[str]] = defaultdict(list)
    for (word, other), n in sorted(swaps.items(), key=lambda item: (-item[1], item[0])):
        if n >= _MIN_ENTITIES and len(synonyms[word]) < _MAX_SYNONYMS:
            synonyms[word].append(other)
    return synonyms


def variants(term: str, synonyms: Mapping[str, list[str]]) -> list[str]:
    forms, words = {term, term.replace("-", " ")}, term.split()
    for place, word in enumerate(words if 1 < len(words) < 5 else []):
        forms |= {
            " ".join([*words[:place], other, *words[place + 1 :]])
            for other in synonyms.get(word, [])
        }
    if len(words) == 2:
        forms |= {"-".join(words), f"{words[1]} of {words[0]}", f"{words[1]} of the {words[0]}"}
    for pattern, other in _SPELLING_RULES:
        forms |= {pattern.sub(other, form) for form in forms}
    return sorted(form for form in forms - {term} if len(form) > 4)
