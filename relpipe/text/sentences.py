"""Sentence boundaries."""

from collections.abc import Sequence

import numpy as np
import sentencex

from relpipe.text.tokens import LOWER, Tokens


def sentence_openers(texts: Sequence[str], tokens: Tokens) -> np.ndarray:
    """Whether each token is the first of a sentence."""
    starts = [
        text_start + sentence["start_index"]
        for text, text_start in zip(texts, tokens.text_starts.tolist(), strict=False)
        for sentence in sentencex.get_sentence_boundaries("en", text)
    ]
    # The splitter reads through single line breaks, but headings and list items end with one.
    opens = np.append(tokens.opens_line & (tokens.kind != LOWER), True)
    opens[np.searchsorted(tokens.start, starts)] = True
    opens[tokens.offsets] = True
    return opens[:-1]
