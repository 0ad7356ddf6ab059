"""Sentences that come as tokens, with positions that count tokens."""

import re
from itertools import accumulate, pairwise, zip_longest
from typing import Any

# Chinese and Japanese, with their punctuation, are written without spaces.
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff1f]{2}")


class Tokenised:
    def __init__(self, tokens: Any) -> None:
        try:
            if not isinstance(tokens, list):
                raise TypeError
            self.text = " ".join(tokens)
        except TypeError:
            raise ValueError("the tokens must be a list of strings") from None
        self.tokens: list[str] = tokens
        self._gap, pieces = 1, tokens
        if not self.text.isascii() and _UNSPACED.search("".join(tokens)):
            gaps = ["" if _UNSPACED.fullmatch(a[-1:] + b[:1]) else " " for a, b in pairwise(tokens)]
            pieces = [token + gap for token, gap in zip_longest(tokens, gaps, fillvalue="")]
            self._gap, self.text = 0, "".join(pieces)
        self._characters_before = [0, *accumulate(map(len, pieces))]

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The code points of tokens `first` up to `stop`."""
        if (
            not 0 <= first < stop <= len(self.tokens)
            or not "".join(self.tokens[first:stop]).strip()
        ):
            raise ValueError(f"the position [{first}, {stop}) covers no word of the sentence")
        return self._start(first), self._start(stop - 1) + len(self.tokens[stop - 1])

    def _start(self, token: int) -> int:
        return self._characters_before[token] + self._gap * token
