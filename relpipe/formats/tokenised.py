"""Sentences that come as tokens, with positions that count tokens."""

import re
from itertools import accumulate, pairwise, zip_longest
from typing import Any

# Chinese and Japanese, with their punctuation, are written without spaces.
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff1f]{2}")


class Tokenised:
    def __init__(self, tokens: Any) -> None:
        if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str}:
            raise ValueError("the tokens must be a list of strings")
        self.tokens: list[str] = tokens
        self.text = " ".join(tokens)
        lengths = [len(token) + 1 for token in tokens]
        if not self.text.isascii():
            gaps = ["" if _UNSPACED.fullmatch(a[-1:] + b[:1]) else " " for a, b in pairwise(tokens)]
            spaced = [token + gap for token, gap in zip_longest(tokens, gaps, fillvalue="")]
            self.text, lengths = "".join(spaced), list(map(len, spaced))
        self._starts = [0, *accumulate(lengths)]

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The code points of tokens `first` up to `stop`."""
        if (
            not 0 <= first < stop <= len(self.tokens)
            or not "".join(self.tokens[first:stop]).strip()
        ):
            raise ValueError(f"the position [{first}, {stop}) covers no word of the sentence")
        return self._starts[first], self._starts[stop - 1] + len(self.tokens[stop - 1])
