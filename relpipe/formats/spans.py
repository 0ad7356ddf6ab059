"""Where a labelled sentence names its two entities, and checking that it really does."""

import re
import unicodedata

Span = tuple[int, int]

_BRACKET_TOKEN = re.compile(r"-[lr][rsc]b-")  # as the Penn Treebank writes brackets
_MOST_OCCURRENCES = 20


def checked_span(text: str, start: int, end: int, name: str | None = None) -> Span:
    """The span without spaces at its ends. Raises ValueError if the offsets look shifted."""
    covered = text[start:end]
    if start < 0 or end > len(text) or not covered.strip():
        raise ValueError(f"the position [{start}, {end}) covers no word of the sentence")
    start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
    if name and not is_named(covered, name):
        fault = f'differs from its name "{name[:60]}"'
    elif _cuts_a_word(text, start) or _cuts_a_word(text, end):
        fault = "cuts a word"
    else:
        return start, end
    raise ValueError(f'the span "{covered[:60]}" at [{start}, {end}) {fault}')


def is_named(covered: str, name: str) -> bool:
    """Case, spacing and punctuation may differ, as tokenising changes them."""
    return covered == name or (bool(covered) and _letters(covered) == _letters(name))


def find_pair(text: str, head: str, tail: str) -> tuple[Span, Span]:
    """The first places of the two names as whole words, apart from each other if that can be."""
    heads, tails = _occurrences(head, text), _occurrences(tail, text)
    apart = ((h, t) for h in heads for t in tails if h[1] <= t[0] or t[1] <= h[0])
    return next(apart, (heads[0], tails[0]))


def _occurrences(name: str, text: str) -> list[Span]:
    """As whole words if there are any, or else as the stem of a word, which is then taken whole."""
    wanted, searched = (each.lower().replace("_", " ") for each in (name, text))
    if len(searched) != len(text):  # A few letters get longer in lower case.
        wanted, searched = name, text
    starts: list[int] = []
    at = searched.find(wanted) if wanted.strip() else -1
    while at >= 0 and len(starts) < _MOST_OCCURRENCES:
        starts += [] if _cuts_a_word(text, at) else [at]
        at = searched.find(wanted, at + len(wanted))
    if not starts:
        raise ValueError(f"{name} is not in the sentence")
    spans = [(at, at + len(wanted)) for at in starts]
    if whole := [(start, end) for start, end in spans if not _cuts_a_word(text, end)]:
        # NYT10 joins a name's words with _, so paris in paris_hilton is the worse match.
        return sorted(whole, key=lambda s: "_" in (text[s[0] - 1 : s[0]], text[s[1] : s[1] + 1]))
    start, end = spans[0]
    while _cuts_a_word(text, end):
        end += 1
    return [(start, end)]


def _cuts_a_word(text: str, at: int) -> bool:
    """Only scripts with letter case count. Others have no spaces, or attach particles to names."""
    pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
    return pair.isdecimal() or (pair.isalpha() and all(c.lower() != c.upper() for c in pair))


def _letters(text: str) -> str:
    folded = unicodedata.normalize("NFKD", text).casefold()
    return re.sub(r"[\W_]+", "", _BRACKET_TOKEN.sub("", folded)) or folded.strip()
