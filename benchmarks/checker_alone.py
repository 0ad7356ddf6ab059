"""What the checker would find by itself, on every instance and relation, from a sample of pairs."""

import json
import random
import time
from collections import defaultdict
from pathlib import Path

import torch

from relpipe.checker.choosing import Checker
from relpipe.checker.questions import question
from relpipe.config import Config
from relpipe.facts.knowledge import Knowledge
from relpipe.facts.reading import SURE
from relpipe.facts.traits import Traits
from relpipe.lake import registry
from relpipe.lake.query import records
from relpipe.lake.tables import Lake
from relpipe.models.model import Card

SPANS = ("head_start", "head_end", "tail_start", "tail_end")
_PAIRS = 400  # unordered
_INSTANCES = """SELECT text, mentions, pairs, title FROM sentences
                JOIN documents USING (corpus, doc_id) WHERE skipped IS NULL ORDER BY sentence_id"""


def checker_alone(config: Config, file: Path) -> dict:
    """The sample's new `facts`, its `scale` to the corpus, and the `cpu_seconds` for all."""
    if file.exists():
        return json.loads(file.read_text())
    lake, by_pair = Lake(config.lake), defaultdict(list)
    for row in records(lake, _INSTANCES):
        for pair in row["pairs"]:
            ends = [row["mentions"][pair[role]] for role in ("head", "tail")]
            ids = [end["entity_id"] for end in ends]
            spans = [end[at] for end in ends for at in ("char_start", "char_end")]
            by_pair[frozenset(ids)].append((ids, spans, row["text"], row["title"]))

    card, traits = (
        Card.load(registry.model_folder(lake)),
        Traits.of(records(lake, "SELECT * FROM relation_metrics")),
    )
    kb, sample = Knowledge(lake, traits), random.Random(0).sample(list(by_pair.values()), _PAIRS)
    cases = [(*each, relation) for pair in sample for each in pair for relation in card.phrases]
    asked = [
        question(text, spans, [kb.names[end] for end in ids], card.phrases[relation])
        for ids, spans, text, _, relation in cases
    ]
    torch.set_num_threads(1)
    ask, began = (
        Checker(config, card.checker, lake.store).load(torch.device("cpu")),
        time.process_time(),
    )
    verdicts = ask(asked)
    rate = len(asked) / (time.process_time() - began)

    facts = {}
    for _, (ids, spans, text, title, relation) in sorted(
        (case for case in zip(verdicts, cases, strict=True) if case[0] >= SURE), key=lambda c: c[0]
    ):
        if (fact := traits.canonical((ids[0], relation, ids[1]))) not in kb.known:
            first = dict(zip(SPANS, spans, strict=True)) | {"sentence": text, "title": title}
            facts[fact] = {
                "head_id": ids[0],
                "relation": relation,
                "tail_id": ids[1],
                "evidence": [first],
            }
    n_questions = sum(map(len, by_pair.values())) * len(card.phrases)
    found = {"facts": list(facts.values()), "scale": len(by_pair) / _PAIRS}
    found |= {"questions": n_questions, "cpu_seconds": n_questions / rate}
    file.write_text(json.dumps(found))
    return found
