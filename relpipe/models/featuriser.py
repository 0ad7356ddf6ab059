"""Turn text and character spans into token ids, in the same way for training and scoring."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from relpipe.models.batch import RESERVED_TOKENS, UNKNOWN, Instances
from relpipe.models.lexical import lexical_features
from relpipe.ragged import offsets_of, row_of_each_value
from relpipe.text import hash_table
from relpipe.text.tokens import Tokens, tokenise


class MarkedText(NamedTuple):
    texts: Sequence[str]  # [sentences]
    sentence: np.ndarray  # [instances]
    spans: np.ndarray  # [instances, 4] as in `Instances`, but in code points


class Featuriser:
    """A token is a lower-cased word. Subclasses tokenise in other ways."""

    def __init__(self, vocabulary: Sequence[int] | np.ndarray = RESERVED_TOKENS) -> None:
        self.vocabulary = np.asarray(vocabulary, np.int64)  # [word table rows] token keys
        self._slots = hash_table.build(self.vocabulary)

    def __call__(self, text: MarkedText, hide_names: bool = False) -> Instances:
        keyed = self.keys(text, hide_names)
        return keyed._replace(tokens=np.maximum(self.rows(keyed.tokens), UNKNOWN))

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """Return each key's row in the word table, or -1 if the key is unknown."""
        return hash_table.find_all(self._slots, keys)

    def keys(self, text: MarkedText, hide_names: bool = False) -> Instances:
        """Return instances whose tokens are 64-bit keys, independent of the vocabulary."""
        tokens = self.cut(text.texts)
        spans = text.spans + tokens.text_starts[text.sentence, None]
        last_token = tokens.offsets[text.sentence + 1, None] - 1
        starts = np.minimum(np.searchsorted(tokens.end, spans[:, 0::2], "right"), last_token)
        ends = np.maximum(np.searchsorted(tokens.start, spans[:, 1::2]), starts + 1)
        spans = (
            np.stack([starts, ends], axis=2).reshape(-1, 4) - tokens.offsets[text.sentence, None]
        )
        instances = Instances(tokens.folded, tokens.offsets, text.sentence, spans.astype(np.int32))
        return instances.hide_names(np.ones(len(spans), bool)) if hide_names else instances

    def cut(self, texts: Sequence[str]) -> Tokens:
        return tokenise(texts)

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the constructor's arguments, to be saved with the model."""
        return {"vocabulary": self.vocabulary}


class LexicalFeaturiser(Featuriser):
    """A token is a feature of the instance, such as the words between its entities."""

    def keys(self, text: MarkedText, hide_names: bool = False) -> Instances:
        return lexical_features(super().keys(text, hide_names))


class SubwordFeaturiser(Featuriser):
    """A token is a subword from a Hugging Face tokenizer."""

    def __init__(self, vocabulary: np.ndarray, tokenizer: np.ndarray) -> None:
        from tokenizers import Tokenizer  # slow to import

        super().__init__(vocabulary)
        self._json = tokenizer  # as bytes, to be saved with the weights
        self._tokenizer = Tokenizer.from_buffer(tokenizer.tobytes())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # Treat "[SEP]" in a corpus as plain text.

    def cut(self, texts: Sequence[str]) -> Tokens:
        # The full stop ensures one token even if the tokenizer drops every other character.
        encodings = self._tokenizer.encode_batch(
            [f"{text} ." for text in texts], add_special_tokens=False
        )
        offsets = offsets_of([len(encoding) for encoding in encodings])
        text_starts = offsets_of([len(text) + 2 for text in texts])
        ids = np.fromiter(chain.from_iterable(encoding.ids for encoding in encodings), np.int64)
        spans = np.fromiter(
            chain.from_iterable(chain.from_iterable(e.offsets for e in encodings)), np.int64
        )
        start, end = spans.reshape(-1, 2).T + text_starts[row_of_each_value(offsets)]
        keys, unused = ids + len(RESERVED_TOKENS), np.empty(0)
        return Tokens(unused, text_starts, offsets, start, end, keys, keys, unused, unused)

    def arrays(self) -> dict[str, np.ndarray]:
        return super().arrays() | {"tokenizer": self._json}


FEATURISERS: dict[str, type[Featuriser]] = {
    "words": Featuriser,
    "lexical": LexicalFeaturiser,
    "subwords": SubwordFeaturiser,
}
