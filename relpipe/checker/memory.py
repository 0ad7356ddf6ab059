"""Asking a checker only what it has not answered before."""

from collections.abc import Iterable, Sequence
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from relpipe.checker.questions import Ask, Question
from relpipe.progress import Progress

_AT_ONCE = 2000


class Remembering:
    """`stored` are files with the columns of `checks`."""

    def __init__(
        self, name: str, ask: Ask, stored: Iterable[pq.ParquetFile], progress: Progress
    ) -> None:
        self._name, self._ask, self._progress = name, ask, progress
        parts = [file.read().to_pandas().set_index("key")["checked"] for file in stored]
        known = pd.concat(parts) if parts else pd.Series(dtype=float)
        self._stored = known[~known.index.duplicated()]
        self._answers: dict[int, float] = {}
        self.n_read = 0

    def __call__(self, questions: Sequence[Question]) -> np.ndarray:
        keys = [each.key(self._name) for each in questions]
        self._answers |= self._stored.reindex(keys).dropna().to_dict()
        unread = {
            key: q for key, q in zip(keys, questions, strict=True) if key not in self._answers
        }
        # Like lengths batch best.
        order = sorted(unread, key=lambda key: len(unread[key].sentence))
        for first in range(0, len(order), _AT_ONCE):
            some = order[first : first + _AT_ONCE]
            self._answers.update(zip(some, self._ask([unread[key] for key in some]), strict=True))
            self._progress.advance(first + len(some), len(order))
        self.n_read += len(order)
        return np.array([self._answers[key] for key in keys])

    def as_parquet(self) -> bytes:
        """The answers to all that it was asked."""
        columns = (
            pa.array(self._answers, pa.int64()),
            pa.array(self._answers.values(), pa.float64()),
        )
        pq.write_table(pa.table(columns, ["key", "checked"]), content := BytesIO())
        return content.getvalue()
