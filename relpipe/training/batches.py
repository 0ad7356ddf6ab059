"""The input of one training step, and padding it to a fixed size."""

from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    rows: np.ndarray  # [distinct words] their rows in the word table
    n_rows: np.ndarray  # [1] length of `rows` before padding
    tokens: np.ndarray  # these four as in `Inputs`
    offsets: np.ndarray
    sentence: np.ndarray
    spans: np.ndarray
    bag_offsets: np.ndarray  # these four as in `Targets`
    labels: np.ndarray
    n_sentences: np.ndarray
    weights: np.ndarray

    def with_rows(self, n: int) -> "Batch":
        """Pad `rows` to length `n`. No token uses the added rows, so they get no gradient."""
        return self._replace(rows=_filled(self.rows, n, self.rows[0]))

    def padded(self, room: "Room") -> "Batch":
        """Pad to `room` with zero-weight bags, whose instances share a one-token sentence."""
        n_instances = room.bags + room.further_instances
        bag_offsets = _filled(self.bag_offsets, room.bags + 1, n_instances)
        n_added = room.bags - len(self.labels)
        # Spread evenly, as a kernel's time is that of its largest bag.
        n_further = n_instances - len(self.spans)
        bag_offsets[len(self.labels) : -1] = (
            len(self.spans) + np.arange(n_added) * n_further // n_added
        )
        return self.with_rows(room.rows)._replace(
            tokens=_filled(self.tokens, room.tokens, 0),
            offsets=_filled(self.offsets, room.sentences + 1, len(self.tokens) + 1),
            sentence=_filled(self.sentence, n_instances, len(self.offsets) - 1),
            spans=_filled(self.spans, n_instances, (0, 1, 0, 1)),
            bag_offsets=bag_offsets,
            labels=_filled(self.labels, room.bags, 0),
            n_sentences=_filled(self.n_sentences, room.bags, 1),
            weights=_filled(self.weights, room.bags, 0),
        )


class Room(NamedTuple):
    """The sizes that batches are padded to."""

    rows: int = 0
    tokens: int = 0
    sentences: int = 0
    bags: int = 0
    further_instances: int = 0  # instances beyond one per bag

    @classmethod
    def needed_by(cls, batch: Batch) -> "Room":
        n_bags, n_tokens = len(batch.labels), len(batch.tokens)
        return cls(
            len(batch.rows), n_tokens + 1, len(batch.offsets), n_bags + 1, len(batch.spans) - n_bags
        )

    def grown_to(self, needed: "Room") -> "Room":
        """Return sizes that fit `needed`, with 10% to spare: each new size needs a CUDA graph."""
        if all(own >= size for own, size in zip(self, needed, strict=True)):
            return self
        return Room(*(max(own, size + size // 10) for own, size in zip(self, needed, strict=True)))


def _filled(array: np.ndarray, length: int, value: object) -> np.ndarray:
    filled = np.empty((length, *array.shape[1:]), array.dtype)
    filled[: len(array)], filled[len(array) :] = array, value
    return filled
