"""Sentences that come as tokens, with positions that count tokens."""

from itertools import accumulate
from typing import Any


class Tokenised:
    def __init__(self, tokens: Any) -> None:
        if not isinstance(tokens, list) or not set(map(type, tokens)) <= {str}:
            raise ValueError("the tokens must be a list of strings")
        self.tokens: list[str] = tokens
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """The code points of tokens `first` up to `stop`."""
        if (
            not 0 <= first < stop <= len(self.tokens)
            or not "".join(self.tokens[first:stop]).strip()
        ):
            raise ValueError(f"the position [{first}, {stop}) covers no word of the sentence")
        return self._starts[first], self._starts[stop] - 1
