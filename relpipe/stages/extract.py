"""Extract: the facts in one piece of raw text, without Spark or Ray."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from relpipe.config import Config
from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Document
from relpipe.lake import registry
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.models.batch import Bags
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.ragged import offsets_of
from relpipe.text.align import align
from relpipe.text.name_index import open_index

Span = tuple[int, int, int, int]


class Extractor:
    """The current model, loaded once. It scores a text as `score` would a corpus of just that."""

    def __init__(self, config: Config) -> None:
        lake = Lake.open(config.lake)
        folder = registry.model_folder(lake)
        self.config, self.model = config, Model.load(folder)
        self.index = open_index(str(folder / self.model.card.name_index))
        self.names = dict(query(lake, "SELECT entity_id, name FROM entities").rows)
        self.triples = set(query(lake, "SELECT head_id, relation, tail_id FROM triples").rows)
        trained = pq.ParquetFile(folder / registry.TRAINED_PAIRS_FILE).read().to_pydict()
        self.trained_pairs = set(zip(trained["head_id"], trained["tail_id"], strict=True))

    def __call__(self, text: str, title: str | None = None) -> list[dict[str, Any]]:
        """Rows with the columns of `facts`, best first."""
        by_pair = self._instances(text, title)
        if not by_pair:
            return []
        sentences, spans = zip(*(each for found in by_pair.values() for each in found), strict=True)
        sizes = np.array([len(found) for found in by_pair.values()])
        instances = self.model.featuriser(
            MarkedText(sentences, np.arange(len(spans)), np.array(spans))
        )
        scores = self.model.score(
            Bags(instances, offsets_of(sizes), np.zeros((len(sizes), 0)), sizes)
        )

        facts, pairs = [], list(by_pair)
        for bag, column in zip(*np.nonzero(scores >= self.config.score.min_score), strict=True):
            (head, tail), relation = pairs[bag], self.model.card.relations[column]
            sentence, span = by_pair[head, tail][0]
            facts.append(
                {
                    "head_id": head,
                    "head_name": self.names.get(head, sentence[span[0] : span[1]]),
                    "relation": relation,
                    "tail_id": tail,
                    "tail_name": self.names.get(tail, sentence[span[2] : span[3]]),
                    "score": round(float(scores[bag, column]), 6),
                    "in_kb": (head, relation, tail) in self.triples,
                    "seen_in_training": (head, tail) in self.trained_pairs,
                    "n_docs": 1,
                    "model_id": self.model.card.model_id,
                }
            )
        return sorted(facts, key=lambda fact: -fact["score"])

    def _instances(
        self, text: str, title: str | None
    ) -> dict[tuple[str, str], list[tuple[str, Span]]]:
        document = pa.RecordBatch.from_pylist([{"title": title, "text": text}], SCHEMAS[Document])
        rows = align(document, self.index, self.config.bags, self.config.linker.ner)[1][0].as_py()
        by_pair = defaultdict(list)
        for row in {
            str((row["text"], row["mentions"])): row for row in rows
        }.values():  # Copies count once.
            for pair in row["pairs"]:
                (head, *head_span), (tail, *tail_span) = (
                    row["mentions"][m].values() for m in pair.values()
                )
                by_pair[head, tail].append((row["text"], (*head_span, *tail_span)))
        return by_pair
