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

    def _findings(self, pairs: _Pairs) -> Iterator[Finding]:
        model, settings, sizes = self.model, self.config.score, np.diff(pairs.offsets)
        instances = model.featuriser(pairs.text).take(np.arange(pairs.offsets[-1]))
        scores = model.score(Bags(instances, pairs.offsets, np.zeros((len(sizes), 0)), sizes))
        relations = model.card.fact_relations
        found = [
            at
            for at in zip(*np.nonzero(scores >= settings.min_score), strict=True)
            if at[1] in relations
        ]
        if not found:
            return
        own, kept = (
            model.sentence_scores(instances).round(4),
            settings.evidence_per_fact + SPARE_SENTENCES,
        )
        best = [
            pairs.offsets[pair]
            + np.argsort(-own[slice(*pairs.offsets[pair : pair + 2]), column], kind="stable")[:kept]
            for pair, column in found
        ]
        rows, owner = np.concatenate(best), np.repeat(np.arange(len(best)), list(map(len, best)))
        cited, columns = pairs.rows(rows), np.array(found)[owner, 1]
        weights = model.evidence_weights(cited, columns, own[rows, columns])
        for number, sentence, spans, weight in zip(
            owner, cited.texts, cited.spans, weights, strict=True
        ):
            (pair, column), words = found[number], (sentence[a:b] for a, b in spans.reshape(2, 2))
            head, tail = pairs.ids[pair]
            yield Finding(
                (head, relations[column], tail),
                round(float(scores[pair, column]), 6),
                round(float(weight), 6),
                dict(zip((head, tail), words, strict=True)),
            )
