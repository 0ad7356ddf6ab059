"""Sentence boundaries: those of sentencex, corrected around citations and abbreviations."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import sentencex

from relpipe.text.tokens import DIGIT, LOWER, UPPER, Tokens, word_hashes

_NEVER_LAST = ("approx", "incl", "excl", "viz", "cf", "vs")
_BEFORE_NUMBERS = (
    *("fig", "figs", "tab", "eq", "eqs", "ref", "refs", "vol", "pp", "nos", "sect", "chap"),
    *("no", "nr", "op", "pt", "ch", "ca", "est", "avg", "ver"),
)
_NUMBER = r"[\d¹²³⁰⁴-⁹]{1,3}"
_FOOTNOTE = re.compile(rf'(?<!\d)\.["”)]?{_NUMBER}(?:[,–-]{_NUMBER})*\s+(?=[^\W\d])')
_LETTER_AS_NAME = re.compile(
    r"\b(?:[a-z]{3,}(?:ase|itis|[cmprtx]in)|[Vv]itamin|protein|type|group|class|factor|phase|grade"
    r"|influenza|complex|coenzyme)(?<!captain)(?<!certain) [A-Z]\.$"
)
_VERB = r"(?:is|are|was|were|has|have|had)"
# "... is in the U.S. Oslo is ...": two clauses, and no word that would join them.
_CLAUSE_UP_TO_INITIALS = re.compile(
    rf"\b{_VERB}\b(?!.*(?:[,;]|\b(?:that|which|who|whe\w+|while|because|if|as|and|but|after)\b))"
    r".* (?:in|to|from|across) the (?:[A-Z]\.){2,}$"
)
_SUBJECT_AND_VERB = re.compile(
    rf"\s+(?!Army|Navy|Senate|House|Congress|State|Open)[A-Z]\w+ {_VERB}\b"
)
_CONTEXT = 200  # characters


def sentence_openers(texts: Sequence[str], tokens: Tokens) -> np.ndarray:
    """Whether each token is the first of a sentence."""
    starts = [
        text_start + sentence["start_index"]
        for text, text_start in zip(texts, tokens.text_starts.tolist(), strict=False)
        for sentence in sentencex.get_sentence_boundaries("en", text)
    ]
    opens = np.zeros(len(tokens.start) + 1, bool)
    opens[np.searchsorted(tokens.start, starts)] = True
    opens[_false_openers(np.flatnonzero(opens[:-1]), tokens)] = False
    # The splitter reads through single line breaks, but headings and list items end with one.
    opens[:-1] |= tokens.opens_line & (tokens.kind != LOWER)
    opens[tokens.offsets] = True
    _open_missed_sentences("".join(texts), tokens, opens)
    return opens[:-1]


def _false_openers(openers: np.ndarray, tokens: Tokens) -> np.ndarray:
    """Those after "approx.", and those that go on after a citation such as "et al. [2004]"."""
    openers = openers[(openers >= 2) & ~tokens.opens_line[openers]]
    kind, word = tokens.kind[openers], tokens.folded[openers - 2]
    mark, first = (tokens.characters[tokens.start[at]] for at in (openers - 1, openers))
    is_small = tokens.characters[tokens.end[openers - 2] - 1] >= ord("a")  # CF. is not cf.
    is_abbreviation = is_small & (
        np.isin(word, _hashes(_NEVER_LAST))
        | (np.isin(word, _hashes(_BEFORE_NUMBERS)) & (kind == DIGIT))
    )
    goes_on = (kind == LOWER) | np.isin(first, [ord(each) for each in ",;:.)"])
    return openers[((mark == ord(".")) & is_abbreviation) | ((mark == ord("]")) & goes_on)]


def _open_missed_sentences(text: str, tokens: Tokens, opens: np.ndarray) -> None:
    stops = np.flatnonzero(tokens.characters[tokens.start[1:-1]] == ord(".")) + 1
    stops = stops[~tokens.opens_line[stops] & ~tokens.opens_line[stops + 1]]
    for stop, opener in _after_footnotes(stops, text, tokens):
        opens[stop + 1 : opener] &= tokens.opens_line[stop + 1 : opener]
        opens[opener] = True
    opens[list(_after_letters(stops[~opens[stops + 1]], text, tokens, opens))] = True


def _after_footnotes(stops: np.ndarray, text: str, tokens: Tokens) -> Iterator[tuple[int, int]]:
    """The full stop and the next first token in "Peru.1 Oslo", but not in "No.1 Court"."""
    before = stops - 1
    is_word = np.isin(tokens.kind[before], (LOWER, UPPER)) & (
        tokens.end[before] - tokens.start[before] > 1
    )
    is_bracket = tokens.characters[tokens.start[before]] == ord(")")
    is_candidate = (
        (tokens.start[stops + 1] == tokens.end[stops])
        & (is_word | is_bracket)
        & ~np.isin(tokens.folded[before], _hashes(_BEFORE_NUMBERS + _NEVER_LAST))
    )
    for stop in stops[is_candidate].tolist():
        if (found := _FOOTNOTE.match(text, tokens.start[stop])) and text[found.end()].isupper():
            yield stop, int(np.searchsorted(tokens.start, found.end()))


def _after_letters(
    stops: np.ndarray, text: str, tokens: Tokens, opens: np.ndarray
) -> Iterator[int]:
    """The next sentence's first token after "kinase A." or "in the U.S.", which are no initials."""
    lengths = [tokens.end[at] - tokens.start[at] for at in (stops - 1, stops + 1)]
    is_candidate = (tokens.kind[stops - 1] == UPPER) & (tokens.kind[stops + 1] == UPPER)
    for stop in stops[is_candidate & (lengths[0] == 1) & (lengths[1] > 1)].tolist():
        end = int(tokens.end[stop])
        if _LETTER_AS_NAME.search(text[max(0, end - 30) : end]):
            yield stop + 1
        elif _SUBJECT_AND_VERB.match(text, end):
            recent = max(0, stop - _CONTEXT)
            first = recent + max(np.flatnonzero(opens[recent:stop]), default=0)
            if _CLAUSE_UP_TO_INITIALS.search(text[max(tokens.start[first], end - _CONTEXT) : end]):
                yield stop + 1


@cache
def _hashes(words: tuple[str, ...]) -> np.ndarray:
    return word_hashes(words)
