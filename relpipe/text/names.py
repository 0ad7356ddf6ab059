"""Choose which KB names to look for, and their doubt: the support a mention needs from context."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import Linker
from relpipe.errors import UserError
from relpipe.text.common_words import COMMON_WORDS
from relpipe.text.tagger import tagger
from relpipe.text.usage import Term, counts_mentions, fragments, term, term_uses
from relpipe.text.variants import dotted_forms, learn_synonyms, respaced, variants

# Doubt and support share a unit: the inverse document frequency of a word or neighbour in the KB.
SURE, DOUBTFUL, VERY_DOUBTFUL = 0.0, 5.0, 11.0
PINNED = -100.0

_COMMON = frozenset(COMMON_WORDS)
_WORD = re.compile(r"\w+")
_STRAY_SHARE = 0.02
_VARIANT_USES = -0.45  # A generated spelling ranks below any name that the KB has.
_HUB_SHARE = 0.005  # Hubs are this share of the entities: those in the most triples.
_N_WELL_KNOWN = 50  # entities, in a KB that is too small to have that many hubs
_DOTTED = re.compile(r"(?:[A-Z]\. ?)+[A-Z]\.?")


class Name(NamedTuple):
    text: str
    entity: int  # row in `entities`
    uses: float  # how many records give it as the main name
    any_case: bool
    doubt: float


class _Kb(NamedTuple):
    ignores_case: bool
    entities_with_word: Counter[str]
    hub_prominence: float
    labels: set[str]
    everyday_words: set[str]
    fragments: set[Term]


def ignores_case(entities: pa.Table, settings: Linker) -> bool:
    """Whether to ignore case. `auto` does if lower-case names outnumber capitalised ones.

    Symbols such as "TP53" and "Nrf2" count as neither.
    """
    if settings.case != "auto":
        return settings.case == "ignore"
    n_lower, n_capitalised = (
        pc.sum(pc.match_substring_regex(entities["name"], start)).as_py() or 0
        for start in (r"^\p{Ll}", r"^\p{Lu}\p{Ll}\PN*$")
    )
    return n_lower > n_capitalised


def regions(entities: pa.Table) -> np.ndarray:
    """Return whether each entity qualifies some place's name, as Ohio does in "Dayton, Ohio"."""
    titles = entities["page"].fill_null(entities["name"].combine_chunks()).to_pylist()
    uses = Counter(title.partition(", ")[2] for title in titles)
    return np.array([uses[name] > 0 for name in entities["name"].to_pylist()], bool)


def idle_nouns(entities: pa.Table, arguments: pa.Array, settings: Linker) -> np.ndarray:
    """Return whether each entity is a common noun, such as "university", that no relation uses.

    `arguments` holds the ids in the triples to extract. If almost none of those is a common noun,
    then pairs with a common noun would give only false facts.
    """
    is_common = pc.utf8_is_lower(entities["name"]).to_numpy()
    is_argument, is_pinned = (
        pc.is_in(entities["entity_id"], ids).to_numpy()
        for ids in (arguments, pa.array(settings.pin.values(), pa.string()))
    )
    # Add-one smoothing, so that a very small KB keeps all its common nouns.
    share = ((is_common & is_argument).sum() + 1) / (is_argument.sum() + 1)
    has_only_names = share <= _STRAY_SHARE and not ignores_case(entities, settings)
    return is_common & ~is_argument & ~is_pinned & has_only_names


def usable_names(entities: pa.Table, prominence: np.ndarray, settings: Linker) -> Iterator[Name]:
    labels = entities["name"].to_pylist()
    has_terms = ignores_case(entities, settings)
    terms = term_uses(entities if has_terms else entities[:0])
    kb = _Kb(
        ignores_case=has_terms,
        entities_with_word=Counter(word for label in labels for word in set(_WORD.findall(label))),
        hub_prominence=max(1, np.quantile(prominence, 1 - _HUB_SHARE)) if labels else 1,
        labels=set(labels),
        everyday_words=_everyday_words(entities),
        fragments=fragments(terms) if counts_mentions(entities) else set(),
    )
    least_known = np.sort(np.append(prominence, -1))[-_N_WELL_KNOWN - 1 :][0]
    taken = {name.casefold() for name in (*settings.block, *settings.pin)}
    all_aliases, all_uses, pages = (
        entities[key].to_pylist() for key in ("aliases", "name_uses", "page")
    )
    all_names = ([label, *aliases] for label, aliases in zip(labels, all_aliases, strict=True))
    synonyms = learn_synonyms(all_names if kb.ignores_case else [])
    for entity, (label, aliases, uses, page) in enumerate(
        zip(labels, all_aliases, all_uses, pages, strict=True)
    ):
        written = dict(zip([label, *aliases], uses, strict=True))
        written.setdefault(page.partition(" (")[0] if page else label, 0)
        spellings = {unicodedata.normalize("NFC", text.strip()): n for text, n in written.items()}
        is_hub = prominence[entity] >= kb.hub_prominence
        is_well_known = is_hub or prominence[entity] > least_known
        if settings.discovers and is_well_known and page is None and not kb.ignores_case:
            spellings.setdefault(_short_form(label), 0)  # Or "US" would be a new entity.
        generated: dict[tuple[str, bool], float] = {}  # the doubt of each text and `any_case`
        for text, n_uses in spellings.items():
            if text.casefold() in taken or not _can_be_a_name(text, label, spellings, kb):
                continue
            any_case = text.islower() or (kb.ignores_case and not _is_abbreviation(text))
            doubt = _doubt(text, label, page, is_hub, kb)
            if _DOTTED.fullmatch(text) or _is_initials(text, label, page):
                # Unlike "IN" or "US", dotted letters are never a word.
                dotted_doubt = SURE if is_well_known or page is None else doubt
                generated |= {(other, False): dotted_doubt for other in dotted_forms(text)}
                doubt = dotted_doubt if "." in text else doubt
            if term(text) in kb.fragments:
                doubt = max(doubt, DOUBTFUL)
            yield Name(text, entity, n_uses, any_case, doubt)
            if kb.ignores_case:
                others = respaced(text) + (variants(text.lower(), synonyms) if any_case else [])
                for other in others:
                    if (key := term(other)) not in terms and key not in kb.fragments:
                        generated.setdefault((other, any_case), doubt)
        for (text, any_case), doubt in generated.items():
            if text.casefold() not in taken and text not in spellings:
                yield Name(text, entity, _VARIANT_USES, any_case, doubt)
    yield from _pinned(entities, settings)


def _everyday_words(entities: pa.Table) -> set[str]:
    """Return words that several descriptions use, such as "major". They have many senses."""
    descriptions = entities["description"].drop_null().to_pylist()
    uses = Counter(
        word for text in descriptions for word in set(_WORD.findall(text)) if word.islower()
    )
    return {word for word, n in uses.items() if n > 2}


def _can_be_a_name(text: str, label: str, spellings: Container[str], kb: _Kb) -> bool:
    if len(text) < 2 or not any(map(str.isalpha, text)):
        return False
    if text.lower() in _COMMON and not text.isupper():
        return False
    if text.startswith("the ") and text[4:] in spellings:
        return False
    # Lower-case aliases of a proper name are codes and nicknames: "ind", "the city".
    is_proper = not (label[:1].islower() or label.isupper() or label.lower() in spellings)
    return kb.ignores_case or not (is_proper and text.islower())


def _doubt(text: str, label: str, page: str | None, is_hub: bool, kb: _Kb) -> float:
    words = _WORD.findall(text)
    letters = "".join(words)
    if _is_initials(letters, label, page):
        return (
            SURE
            if is_hub or (page is None and len(letters) > 2)
            else DOUBTFUL + (len(letters) < 3) * DOUBTFUL
        )
    if text.startswith(f"{label}, "):  # "Houston, Texas" leaves less doubt than "Houston".
        return SURE
    if page is None:
        if kb.ignores_case:
            return DOUBTFUL if len(text) < 3 and text.isascii() else SURE
        if text == label:
            return SURE
        is_shared = kb.entities_with_word[text] > (text in _WORD.findall(label))
        return DOUBTFUL if is_shared or (len(text) < 3 and text.isascii()) else SURE

    # Short or everyday words have many senses: "train", "major", "Army".
    is_everyday = text.lower() in kb.everyday_words or (text.islower() and len(text) <= 6)
    if is_everyday and text.islower() and not (is_hub and text == page.lower()):
        return VERY_DOUBTFUL
    if is_everyday and text.casefold() not in (label.casefold(), page.casefold()):
        return 2 * VERY_DOUBTFUL
    # An encyclopedia gives the plain title to the usual meaning, and qualifies the other titles.
    if text.casefold() == page.casefold():
        return SURE
    if page.casefold().startswith((f"{text.casefold()} (", f"{text.casefold()},")):
        return DOUBTFUL
    if len(words) == 1 and page.startswith(text) and page[len(text) :].islower():
        return 2 * VERY_DOUBTFUL  # "Czech" is an adjective more often than the "Czech language".
    if text != label and text in kb.labels:
        return VERY_DOUBTFUL
    is_variant = len(set(words) & set(_WORD.findall(f"{label} {page}")) - {"The", "the", "of"}) >= 2
    # "Prince of Wales" is not only "Charles, Prince of Wales".
    is_variant &= not page.endswith(f" {text}") or page.startswith("The ")
    if len(words) > 1 and not text.islower() and (text == label or is_variant):
        return SURE
    is_likely = text == label or (is_hub and len(letters) > 2)
    return DOUBTFUL if is_likely and not text.islower() else VERY_DOUBTFUL


def _is_initials(letters: str, label: str, page: str | None) -> bool:
    return (
        len(letters) > 1
        and letters.isupper()
        and any(
            letters == "".join(word[0] for word in _WORD.findall(name) if word[0].isupper())
            for name in (label, page or "")
        )
    )


def _short_form(label: str) -> str:
    """The initials of a name such as "United States". A person, or a single word, has none."""
    words = label.split()
    has_one = 1 < len(words) < 5 and all(map(str.istitle, words)) and not tagger().is_person(label)
    return "".join(word[0] for word in words) if has_one else label


def _is_abbreviation(text: str) -> bool:
    """Whether `text` is like "AD" or "Pro", which must not match "ad" or "pro"."""
    return len(text) <= 2 + text[0].isupper() or (len(text) <= 6 and not text[1:].islower())


def _pinned(entities: pa.Table, settings: Linker) -> Iterator[Name]:
    for text, entity_id in settings.pin.items():
        entity = entities["entity_id"].index(entity_id).as_py()
        if entity < 0:
            raise UserError(
                f"linker.pin: {text} is pinned to {entity_id}, which the KB does not name"
            )
        yield Name(text, entity, 1, text.islower(), PINNED)
