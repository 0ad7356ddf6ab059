"""Other ways to write a name, mostly for KBs of lower-case terms such as biomedical ones."""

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
        (r"'s\b", ""),
        (r"ies$", "y"),  # singular and plural
        (r"(?<![siu])s$", ""),
        (r"(?<![aeo])y$", "ies"),
        (r"(?<![sy])$", "s"),
    ]
]
_PLURAL = re.compile(r"(?<=\w{2})ies\b|(?<=\w{3}[^\Wsiu])s\b")
_JOINT = re.compile(r"(?<=[A-Za-z]{2})[- ]?(?=\d|alpha|beta|gamma|delta|kappa)")
_MIN_ENTITIES = 2
_MAX_NAMES = 200
_MAX_SYNONYMS = 12


def learn_synonyms(names_of_each: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    """Find words that replace each other in several entities' names, like "renal" and "kidney".

    A swap is dropped if it more often leads to another entity's name, as "renal" to "hepatic" does.
    """
    # For each name with one word left out: the words that fill the gap, and for which entities.
    gaps: dict[tuple, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    swaps: Counter[tuple[str, str]] = Counter()
    for entity, names in enumerate(names_of_each):
        fillers = defaultdict(set)
        for words in [_singular_words(name.lower()) for name in names][:_MAX_NAMES]:
            for place, word in enumerate(words if len(words) > 1 else []):
                gap = (place, *words[:place], *words[place + 1 :])
                fillers[gap].add(word)
                gaps[gap][word].add(entity)
        swaps.update({swap for words in fillers.values() for swap in permutations(words, 2)})
    filled_by = defaultdict(list)
    for gap_fillers in gaps.values():
        for word in gap_fillers if len(gap_fillers) > 1 else ():
            filled_by[word].append(gap_fillers)
    synonyms: dict[str, list[str]] = defaultdict(list)
    for (word, other), n in sorted(swaps.items(), key=lambda item: (-item[1], item[0])):
        if n >= _MIN_ENTITIES and len(synonyms[word]) < _MAX_SYNONYMS:
            fewer = min(filled_by[word], filled_by[other], key=len)
            shared = (each for each in fewer if word in each and other in each)
            if n >= sum(each[word].isdisjoint(each[other]) for each in shared):
                synonyms[word].append(other)
    return synonyms


def variants(term: str, synonyms: Mapping[str, list[str]]) -> list[str]:
    forms, words = {term, term.replace("-", " ")}, term.split()
    for place, word in enumerate(_singular_words(term) if 1 < len(words) < 5 else []):
        forms |= {
            " ".join([*words[:place], other, *words[place + 1 :]])
            for other in synonyms.get(word, [])
        }
    if len(words) == 2:
        forms |= {"-".join(words), f"{words[1]} of {words[0]}", f"{words[1]} of the {words[0]}"}
    for pattern, other in _SPELLING_RULES:
        forms |= {pattern.sub(other, form) for form in forms}
    return sorted(form for form in forms - {term} if len(form) > 4)


def respaced(name: str) -> list[str]:
    """Return "IL6", "IL-6" and "IL 6" for any one of them."""
    return sorted({_JOINT.sub(joint, name) for joint in ("", "-", " ")} - {name})


def dotted_forms(initials: str) -> list[str]:
    """Return "U.K." and "U.K" for "UK" or for either of them."""
    dotted = ".".join(filter(str.isalpha, initials))
    return [f"{dotted}.", dotted]


def _singular_words(name: str) -> list[str]:
    return _PLURAL.sub(lambda ending: "y" * (ending[0] == "ies"), name).split()
