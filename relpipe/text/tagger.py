"""A linear tagger that finds names and their kinds, thousands of times faster than its teacher.

Its weights are whole numbers, so every machine gives the same tags. `benchmarks/tagger.py` teaches
it and measures it.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from relpipe.text import hash_table
from relpipe.text.hash_table import chain
from relpipe.text.hyphens import join_at_hyphens
from relpipe.text.kinds import PERSON
from relpipe.text.name_bounds import mend_bounds
from relpipe.text.quoted_titles import QUOTES
from relpipe.text.tags import N_TAGS, OUTSIDE
from relpipe.text.tokens import LOWER, SYMBOL, UPPER, Tokens, tokenise

FILE = Path(__file__).with_suffix(".npz")
ROWS, N_FEATURES = 1 << 18, 27
UNKNOWN = 4
_SLOTS = 1 << 16


class Lexicon(NamedTuple):
    """How the commonest English words are used. Any other word has the last row."""

    slots: np.ndarray  # hash table from the low 32 bits of a word's hash
    usage: np.ndarray  # under UNKNOWN, how often it has a capital; over it, its usual kind of name
    rarity: np.ndarray  # -log2 of its share of all tokens

    @classmethod
    def of(cls, keys: np.ndarray, usage: np.ndarray, rarity: np.ndarray) -> "Lexicon":
        slots = hash_table.build(keys.astype(np.int64))
        return cls(slots, np.append(usage, np.uint8(UNKNOWN)), np.append(rarity, rarity.max() + 1))

    def rows(self, words: np.ndarray) -> np.ndarray:
        return hash_table.find_all(self.slots, words & 0xFFFFFFFF)

    def rarity_of(self, words: np.ndarray) -> np.ndarray:
        return self.rarity[self.rows(words)]


class Tagger(NamedTuple):
    lexicon: Lexicon
    weights: np.ndarray  # [ROWS, N_TAGS]
    moves: np.ndarray  # [N_TAGS, N_TAGS] from one token's tag to the next's

    def tags(self, tokens: Tokens, opens: np.ndarray) -> np.ndarray:
        """Each text of `tokens` is one document. `opens` marks each sentence's first token."""
        places, features = features_of(tokens, opens, self.lexicon)
        tags = np.zeros(len(opens), np.uint8)
        tags[places] = best_tags(features, are_joined(places, opens), self.weights, self.moves)
        mend_bounds(tags, tokens, opens)
        join_at_hyphens(tags, tokens, self.lexicon.rarity_of)
        return tags

    def is_person(self, name: str) -> bool:
        tokens = tokenise([name])
        return 1 + 2 * PERSON in self.tags(tokens, tokens.opens_line)


@cache
def tagger() -> Tagger:
    with FILE.open("rb") as file, np.load(file) as saved:
        lexicon = Lexicon.of(saved["keys"], saved["usage"], saved["rarity"])
        return Tagger(lexicon, saved["weights"], saved["moves"])


def are_joined(places: np.ndarray, opens: np.ndarray) -> np.ndarray:
    """Whether each of `places` follows the one before it, in the same sentence."""
    return (np.diff(places, prepend=-2) == 1) & ~opens[places]


def features_of(tokens: Tokens, opens: np.ndarray, words: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """The tokens that may be in a name, and [those, N_FEATURES] rows of the weights."""
    has_capital = (tokens.kind == UPPER) | (tokens.exact != tokens.folded)
    # Small words join names ("Bank of the West") and open them ("al-Maliki").
    is_near = has_capital.copy()
    is_near[1:] |= has_capital[:-1] & ~opens[1:]
    is_near[2:-1] |= has_capital[:-3] & has_capital[3:] & ~(opens[1:-2] | opens[2:-1] | opens[3:])
    is_hyphen = tokens.characters[tokens.start] == ord("-")
    leads = is_hyphen[1:-1] & has_capital[2:] & ~opens[1:-1] & ~opens[2:]
    is_near[:-2] |= leads
    is_near[1:-1] |= leads
    places = np.flatnonzero(is_near)
    shapes = _shapes(tokens, opens, has_capital, words.usage[words.rows(tokens.folded)])
    return places, _features(places, tokens, opens, has_capital, shapes)


@njit(cache=True, nogil=True)
def _shapes(
    tokens: Tokens, opens: np.ndarray, has_capital: np.ndarray, usage: np.ndarray
) -> np.ndarray:
    """[tokens, 3]: how each is written, that with its word's habits, and whether it is quoted."""
    shapes = np.empty((len(opens), 3), np.int32)
    written_in = np.full((_SLOTS, 2), -1, np.int32)  # the last text with it in each case
    for text in range(len(tokens.offsets) - 1):
        first, stop, is_quoted = tokens.offsets[text], tokens.offsets[text + 1], False
        for token in range(first, stop):
            if not opens[token]:
                written_in[tokens.folded[token] % _SLOTS, int(has_capital[token])] = text
        for token in range(first, stop):
            start, end, kind = tokens.start[token], tokens.end[token], tokens.kind[token]
            shape = np.int32(kind) + 16 * opens[token]
            if kind == SYMBOL:
                shape += 32 * (tokens.folded[token] & 0xFFF)
            elif has_capital[token]:
                ends_big = tokens.characters[end - 1] < ord("a")
                shape += 32 + 64 * ends_big + 128 * (end - start == 1)
            own = written_in[tokens.folded[token] % _SLOTS]
            habits = (4 * usage[token] + (own[0] == text) + 2 * (own[1] == text)) * (kind > LOWER)
            is_quoted &= not opens[token]
            is_quoted ^= tokens.characters[start] in QUOTES
            shapes[token, 0], shapes[token, 1] = shape, shape + (habits << 20)
            shapes[token, 2] = is_quoted
    return shapes


@njit(cache=True, nogil=True)
def _features(
    places: np.ndarray,
    tokens: Tokens,
    opens: np.ndarray,
    has_capital: np.ndarray,
    shapes: np.ndarray,
) -> np.ndarray:
    features = np.empty((len(places), N_FEATURES), np.int32)
    first = stop = run_first = run_stop = 0
    for row, at in enumerate(places):
        while stop <= at:
            first, stop = stop, stop + 1
            while stop < len(opens) and not opens[stop]:
                stop += 1
        if at >= run_stop:  # A run is some capitalised words in a row, or any other one token.
            run_first, run_stop = at, at + 1
            while has_capital[at] and run_stop < stop and has_capital[run_stop]:
                run_stop += 1

        def word(token: int) -> int:
            return tokens.folded[token] if first <= token < stop else 0  # noqa: B023

        def shape(token: int, detail: int = 0) -> int:
            return shapes[token, detail] if first <= token < stop else -1  # noqa: B023

        start, end, prefix, suffix = tokens.start[at], tokens.end[at], 0, 0
        for n in range(min(3, end - start)):
            prefix = prefix << 16 ^ tokens.characters[start + n]
            suffix = suffix << 16 ^ tokens.characters[end - 1 - n]
        own, habits = shape(at), shape(at, 1)
        in_run = chain(has_capital[at], (at == run_first) + 2 * (at + 1 == run_stop))
        found = (
            chain(habits, shapes[at, 2]),
            chain(word(at), has_capital[at]),
            chain(word(at), chain(in_run, opens[at])),
            chain(prefix, has_capital[at]),
            chain(suffix, has_capital[at]),
            chain(suffix >> 16, in_run),
            chain(word(at - 1), has_capital[at]),
            chain(word(at + 1), has_capital[at]),
            chain(word(at - 2), shape(at - 1)),
            chain(word(at + 2), shape(at + 1)),
            chain(word(at - 1), word(at)),
            chain(word(at), word(at + 1)),
            chain(word(at), chain(shape(at - 1), shape(at + 1))),
            chain(shape(at - 1, 1), habits),
            chain(habits, shape(at + 1, 1)),
            chain(chain(shape(at - 1), own), chain(shape(at + 1), shapes[at, 2])),
            chain(shape(at - 2), chain(shape(at - 1), own)),
            chain(chain(own, shape(at + 1)), shape(at + 2)),
            chain(word(run_first), in_run),
            chain(word(run_stop - 1), in_run),
            chain(word(run_first - 1), in_run),
            chain(word(run_stop), in_run),
            chain(word(run_first - 2), word(run_first - 1)),
            chain(word(run_stop), word(run_stop + 1)),
            chain(word(run_stop), word(run_stop + 2)),  # "is a village"
            chain(word(run_stop), word(run_stop + 3)),
            chain(word(run_stop), word(run_stop + 4)),
        )
        for number in range(N_FEATURES):
            features[row, number] = chain(found[number], number) % ROWS
    return features


@njit(cache=True, nogil=True)
def best_tags(
    features: np.ndarray, is_joined: np.ndarray, weights: np.ndarray, moves: np.ndarray
) -> np.ndarray:
    """Viterbi's algorithm. A token that is not joined to the one before it follows OUTSIDE."""
    came_from = np.zeros((len(features), N_TAGS), np.uint8)
    tags = np.zeros(len(features), np.uint8)
    before, now = np.zeros(N_TAGS, np.int64), np.zeros(N_TAGS, np.int64)
    for token in range(len(features)):
        for tag in range(N_TAGS):
            now[tag] = -(1 << 40)
            for earlier in range(N_TAGS if is_joined[token] else 1):
                score = before[earlier] * is_joined[token] + moves[earlier, tag]
                may_follow = tag % 2 or tag == OUTSIDE or tag - 1 <= earlier <= tag
                if may_follow and score > now[tag]:
                    now[tag], came_from[token, tag] = score, earlier
        for row in features[token]:
            for tag in range(N_TAGS):
                now[tag] += weights[row, tag]
        tags[token] = now.argmax()
        before, now = now, before
    for token in range(len(features) - 1, 0, -1):
        if is_joined[token]:
            tags[token - 1] = came_from[token, tags[token]]
    return tags
