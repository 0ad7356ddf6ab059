"""From text and character spans to token numbers, the same way for training and for scoring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relpipe.models.batch import RESERVED_TOKENS, UNKNOWN, Instances
from relpipe.text import hash_table
from relpipe.text.tokens import Tokens, tokenise


class MarkedText(NamedTuple):
    texts: Sequence[str]  # [sentences]
    sentence: np.ndarray  # [instances]
    spans: np.ndarray  # [instances, 4] as in `Instances`, but in code points


class Featuriser:
    """A token is a lower-cased word. Subclasses cut the text in other ways."""

    def __init__(self, vocabulary: Sequence[int] | np.ndarray = RESERVED_TOKENS) -> None:
        self.vocabulary = np.asarray(vocabulary, np.int64)  # [rows of the word table] keys
        self._slots = hash_table.build(self.vocabulary)

    def __call__(self, text: MarkedText, hide_names: bool = False) -> Instances:
        keyed = self.keys(text, hide_names)
        return keyed._replace(tokens=np.maximum(self.rows(keyed.tokens), UNKNOWN))

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """Each key's row in the word table, or -1."""
        return hash_table.find_all(self._slots, keys)

    def keys(self, text: MarkedText, hide_names: bool = False) -> Instances:
        """Instances whose tokens are 64-bit keys, which do not depend on the vocabulary."""
        tokens = self.tokenise(text.texts)
        spans = text.spans + tokens.text_starts[text.sentence, None]
        starts = np.searchsorted(tokens.end, spans[:, 0::2], "right")
        ends = np.maximum(np.searchsorted(tokens.start, spans[:, 1::2]), starts + 1)
        spans = np.stack([starts, ends], axis=2).reshape(-1, 4) - tokens.offsets[text.sentence, None]
        instances = Instances(tokens.folded, tokens.offsets, text.sentence, spans.astype(np.int32))
        return instances.hide_names(np.ones(len(spans), bool)) if hide_names else instances

    def tokenise(self, texts: Sequence[str]) -> Tokens:
        return tokenise(texts)
