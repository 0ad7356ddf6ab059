"""The tokeniser. It works on whole columns, and returns a span and two hashes for each token."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.ragged import offsets_of

SPACE, NEWLINE, SYMBOL, IDEOGRAPH, DIGIT, LOWER, UPPER, CASELESS, MARK = range(9)
"""Character classes. Consecutive characters of class DIGIT or above form one word."""

_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_UNSPACED_SCRIPTS = [
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3040, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
]
_SAME_SYMBOL = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "‐": "-", "‑": "-"}


class Tokens(NamedTuple):
    """The tokens of several texts. Positions are code point offsets in the concatenated texts."""

    characters: np.ndarray  # [code points]
    text_starts: np.ndarray  # [texts + 1] position of each text
    offsets: np.ndarray  # [texts + 1] first token of each text
    start: np.ndarray  # [tokens]
    end: np.ndarray  # [tokens] exclusive
    folded: np.ndarray  # [tokens] hash of the lower-cased token
    exact: np.ndarray  # [tokens] hash of the token as written
    kind: np.ndarray  # [tokens] kind of its first character
    opens_line: np.ndarray  # [tokens]


def tokenise(texts: Sequence[str]) -> Tokens:
    """A token is a run of letters and digits, or any other single character except a space."""
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    text_starts = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    return Tokens(code_points, text_starts, *_scan(code_points, text_starts, *_character_tables()))


def word_hashes(words: Sequence[str]) -> np.ndarray:
    """Return each word's lower-cased hash, or 0 for a word that is not exactly one token."""
    tokens = tokenise(words)
    hashes = np.zeros(len(words), np.int64)
    single = np.diff(tokens.offsets) == 1
    hashes[single] = tokens.folded[tokens.offsets[:-1][single]]
    return hashes


@cache
def _character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Return the class and lower-case form of each character in the Basic Multilingual Plane."""
    characters = [chr(code) for code in range(0x10000)]
    by_category = {"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Lo": CASELESS, "Lm": CASELESS}
    by_category |= {"Nd": DIGIT, "Mn": MARK, "Mc": MARK, "Zs": SPACE, "Cc": SPACE, "Cf": SPACE}
    kinds = np.array([by_category.get(unicodedata.category(c), SYMBOL) for c in characters], "u1")
    kinds[[ord(c) for c in "\n\r\f\u2028\u2029"]] = NEWLINE
    for first, last in _UNSPACED_SCRIPTS:
        script = kinds[first : last + 1]
        script[script == CASELESS] = IDEOGRAPH
    folded = np.array([ord(_SAME_SYMBOL.get(c) or c.lower()[0]) for c in characters], np.uint32)
    return kinds, folded


@njit(cache=True, nogil=True)
def _scan(
    code_points: np.ndarray, text_starts: np.ndarray, kinds: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room = len(code_points)  # An upper bound. Memory pages that are never written cost nothing.
    offsets = np.zeros(len(text_starts), np.int64)
    start, end = np.empty(room, np.int64), np.empty(room, np.int64)
    folded, exact = np.empty(room, np.int64), np.empty(room, np.int64)
    first_kind, opens_line = np.empty(room, np.uint8), np.empty(room, np.bool_)
    n = 0
    for text in range(len(text_starts) - 1):
        at, stop = text_starts[text], text_starts[text + 1]
        after_newline = True
        while at < stop:
            code = code_points[at]
            kind = kinds[code] if code < len(kinds) else SYMBOL
            if kind <= NEWLINE:
                after_newline = after_newline or kind == NEWLINE
                at += 1
                continue
            start[n], first_kind[n], opens_line[n] = at, kind, after_newline
            after_newline = False
            joins_from = DIGIT if kind >= DIGIT else MARK
            folded_hash = exact_hash = _FNV_START
            while True:
                lower = folds[code] if code < len(folds) else code
                folded_hash = (folded_hash ^ np.uint64(lower)) * _FNV_PRIME
                exact_hash = (exact_hash ^ np.uint64(code if kind >= DIGIT else lower)) * _FNV_PRIME
                at += 1
                if at == stop:
                    break
                code = code_points[at]
                if code >= len(kinds) or kinds[code] < joins_from:
                    break
            end[n], folded[n], exact[n] = at, np.int64(folded_hash), np.int64(exact_hash)
            n += 1
        offsets[text + 1] = n
    return offsets, start[:n], end[:n], folded[:n], exact[:n], first_kind[:n], opens_line[:n]
