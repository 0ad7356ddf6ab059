"""Extract: the facts in one piece of raw text, without Spark or Ray."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relpipe.config import Config
from relpipe.curation.standards import Finding, Standards
from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Document
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.batch import Bags
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import SPARE_SENTENCES, Model
from relpipe.ragged import offsets_of
from relpipe.text.align import align, marked_pairs
from relpipe.text.name_index import open_index


class _Pairs(NamedTuple):
    """A text's instances, grouped by pair."""

    ids: list[tuple[str, str]]
    offsets: np.ndarray  # [pairs + 1]
    text: MarkedText

    def best_rows(self, pair: int, scores: np.ndarray) -> np.ndarray:
        first, stop = self.offsets[pair : pair + 2]
        return first + np.argsort(-scores[first:stop], kind="stable")

    def rows(self, rows: np.ndarray) -> MarkedText:
        texts = [self.text.texts[sentence] for sentence in self.text.sentence[rows]]
        return MarkedText(texts, np.arange(len(rows)), self.text.spans[rows])


class Extractor:
    """The current model, loaded once. It scores a text as `score` would a corpus of just that."""

    def __init__(self, config: Config) -> None:
        lake = Lake.open(config.lake)
        folder = registry.model_folder(lake)
        self.config, self.model = config, Model.load(folder)
        index = lake.notes("examples", lake.version("examples"))["name_index"]
        self.index = open_index(str(lake.store.local(f"indexes/{index}")))
        trained = pq.ParquetFile(folder / registry.TRAINED_PAIRS_FILE).read().to_pydict()
        pairs = set(zip(trained["head_id"], trained["tail_id"], strict=True))
        self.standards = Standards(lake, self.model.card.model_id, pairs, config)

    def __call__(self, text: str, title: str | None = None) -> list[dict[str, Any]]:
        """Rows with the columns of `facts`, best first."""
        pairs = self._pairs(text, title)
        return self.standards.judge(self._findings(pairs)) if pairs.ids else []

    def _pairs(self, text: str, title: str | None) -> _Pairs:
        document = pa.RecordBatch.from_pylist([{"title": title, "text": text}], SCHEMAS[Document])
        rows = align(document, self.index, self.config.bags, self.config.linker.ner)[1].flatten()
        texts, sentence, spans, entities = marked_pairs(rows)
        ids, by_pair = entities.to_pylist(), defaultdict[tuple[str, str], dict[str, int]](dict)
        for row, pair in enumerate(zip(ids[0::2], ids[1::2], strict=True)):
            by_pair[pair].setdefault(texts[sentence[row]], row)  # Copies count once.
        order = np.array([row for found in by_pair.values() for row in found.values()], np.int64)
        offsets = offsets_of([len(found) for found in by_pair.values()])
        return _Pairs(list(by_pair), offsets, MarkedText(texts, sentence[order], spans[order]))

    def _scores(self, pairs: _Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Of each pair, and of each instance alone. A pair that the gate stops scores 0."""
        model, sizes = self.model, np.diff(pairs.offsets)
        instances = model.featuriser(pairs.text).take(np.arange(pairs.offsets[-1]))
        bags = Bags(instances, pairs.offsets, np.zeros((len(sizes), 0)), sizes)
        gate = model.gate(bags)
        passed = gate[:, None] >= model.card.gate_threshold
        if not passed.any():
            return np.zeros((0, 0)), np.zeros((0, 0))
        rows = model.statistics("fine", instances)
        scores = model.card.combined(model.finished("fine", rows, bags), gate)
        return scores * passed, model.finished("fine", rows).round(4)

    def _findings(self, pairs: _Pairs) -> Iterator[Finding]:
        (scores, own), settings = self._scores(pairs), self.config.score
        relations, kept = (
            self.model.card.fact_relations,
            settings.evidence_per_fact + SPARE_SENTENCES,
        )
        cases = [
            (pair, column, row)
            for pair, column in np.argwhere(scores >= settings.min_score)
            if column in relations
            for row in pairs.best_rows(pair, own[:, column])[:kept]
        ]
        if not cases:
            return
        _, columns, rows = np.array(cases).T
        cited = pairs.rows(rows)
        weights = self.model.evidence_weights(cited, columns, own[rows, columns])
        for n, (pair, column, _) in enumerate(cases):
            head, tail = pairs.ids[pair]
            words = (cited.texts[n][start:end] for start, end in cited.spans[n].reshape(2, 2))
            yield Finding(
                (head, relations[column], tail),
                round(float(scores[pair, column]), 6),
                round(float(weights[n]), 6),
                dict(zip((head, tail), words, strict=True)),
            )
