"""What training knows of a bag beyond the KB's labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.facts.traits import Fact, Traits
from relpipe.lake.query import all_rows
from relpipe.lake.tables import Lake
from relpipe.models.batch import REFUTED, Bags
from relpipe.text.negation import is_negated
from relpipe.training.examples import Examples, marked_text

_BATCHES_SAMPLED = 200
_NEGATIVE_SHARE, _NEGATIVE_BAGS = 0.3, 3


def relabelled(
    bags: Bags, batch: pa.RecordBatch, relations: Sequence[str], known: Mapping[Fact, bool]
) -> Bags:
    labels, column = bags.labels.astype(np.float32), {name: n for n, name in enumerate(relations)}
    pairs = zip(batch["head_id"].to_pylist(), batch["tail_id"].to_pylist(), strict=True)
    row = {pair: n for n, pair in enumerate(pairs)}
    for (head, relation, tail), holds in known.items():
        if (head, tail) in row and relation in column:
            labels[row[head, tail], column[relation]] = 1 if holds else REFUTED
    return bags._replace(labels=labels)


def reviewed_labels(lake: Lake) -> dict[Fact, bool]:
    traits = Traits.of(all_rows(lake, "relation_metrics"))
    return {
        fact: row["verdict"]
        for row in sorted(all_rows(lake, "reviews"), key=lambda row: row["reviewed_at"])
        for fact in traits.both_ways((row["head_id"], row["relation"], row["tail_id"]))
    }


def negative_relations(examples: Examples) -> list[str]:
    """Those whose own sentences are often negated, as those of "does not treat" would be."""
    bags, negated = Counter[str](), Counter[str]()
    for batch in islice(examples.batches("train"), _BATCHES_SAMPLED):
        positive = batch.filter(pc.greater(batch["labels"].value_lengths(), 0))
        text, firsts = marked_text(positive), positive["sentences"].offsets.to_pylist()
        for labels, first in zip(positive["labels"].to_pylist(), firsts, strict=False):
            bags.update(labels)
            negated.update(labels * is_negated(text.texts[first], text.spans[first].tolist()))
    return sorted(
        name
        for name, n in negated.items()
        if n >= max(_NEGATIVE_BAGS, _NEGATIVE_SHARE * bags[name])
    )
