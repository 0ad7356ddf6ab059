"""Measure F1 on the relations of held-out documents, end to end, against co-occurrence baselines.

The training documents supply both the KB and the corpus. A fact is predicted for a test document if
it scores above a cut-off chosen on validation pairs, and the document mentions both entities.
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import yaml
from set_scores import print_scores

from relpipe.config import Config
from relpipe.formats.files import File, find_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Triple
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.stages.build_bags import build_bags
from relpipe.stages.evaluate import outcomes
from relpipe.stages.score import score
from relpipe.stages.train import train

CONF = Path(__file__).parent.parent / "conf"
GLOVE = "glove/glove.6B.50d.trimmed.txt.gz"
PAIRS = """
SELECT DISTINCT doc_id, mentions[pair['head'] + 1]['entity_id'],
                mentions[pair['tail'] + 1]['entity_id']
FROM (SELECT doc_id, mentions, unnest(pairs) AS pair
      FROM sentences WHERE corpus = 'test' AND span <= {})
"""


def bc5cdr(data: Path, folder: Path) -> dict:
    (folder / "data").symlink_to(data)
    settings = yaml.safe_load((CONF / "bc5cdr.yaml").read_text())
    settings["kb"]["relations"] = str(CONF / settings["kb"]["relations"])
    return settings


def redocred(data: Path, folder: Path) -> dict:
    documents = json.loads(gzip.decompress((data / "redocred/dev_revised.json.gz").read_bytes()))
    (folder / "known.json").write_text(json.dumps(documents[:400]))
    (folder / "test.json").write_text(json.dumps(documents[400:]))
    return {
        "corpus": {"paths": "known.json"},
        "kb": {"triples": "known.json", "entities": "known.json"},
        "bags": {"window": 2, "max_entities": 20, "test_share": 0, "na_per_positive": 4},
        "model": {"vectors": str(data / GLOVE)},
        "train": {"epochs": 5},
        "score": {"min_score": 0.05, "corpora": {"test": {"paths": "test.json"}}},
    }


def test_file(config: Config) -> File:
    return find_files(config.score.corpora["test"].paths, "test")[0]


def test_documents(config: Config) -> list[Document]:
    return list(read_file(test_file(config), Document))


def true_facts(config: Config) -> set[tuple[str, str, str, str]]:
    """Return (document, head, relation, tail) tuples, with the KB's own relation names."""
    documents = test_documents(config)
    lines = [document.line for document in documents]
    return {
        (documents[np.searchsorted(lines, triple.line, "right") - 1].doc_id, *triple[1:])
        for triple in read_file(test_file(config), Triple)
    }


def best_cut_off(config: Config) -> float:
    ranking = outcomes(config, "valid", [None])[0].ranking
    precision, recall = ranking.curve()
    return float(ranking.score[np.argmax(precision * recall / (precision + recall + 1e-12))])


def measure(config: Config) -> None:
    lake, truth, cut_off = Lake.open(config.lake), true_facts(config), best_cut_off(config)

    def rows(statement: str) -> list[tuple]:
        return list(query(lake, statement).rows)

    kb_relations = [
        t.relation for file in find_files(config.kb.triples, "kb") for t in read_file(file, Triple)
    ]
    commonest = Counter(kb_relations).most_common(1)[0][0]
    in_document = rows(
        """SELECT DISTINCT a.doc_id, a.entity_id AS head, b.entity_id AS tail
           FROM mentions a JOIN mentions b USING (corpus, doc_id)
           WHERE a.corpus = 'test' AND a.entity_id <> b.entity_id"""
    )
    facts: dict[tuple[str, str], list[str]] = {}
    for head, relation, tail in rows(
        f"SELECT head_id, relation, tail_id FROM facts WHERE score >= {cut_off}"
    ):
        facts.setdefault((head, tail), []).append(commonest if config.kb.relations else relation)

    window = config.bags.window
    predictions = {
        f"relpipe, score at least {cut_off:.2f}": {
            (doc, head, relation, tail)
            for doc, head, tail in in_document
            for relation in facts.get((head, tail), [])
        }
    } | {
        f"co-occurrence within {span} sentences": {
            (d, h, commonest, t) for d, h, t in rows(PAIRS.format(span))
        }
        for span in (1, window)
    }
    if config.kb.relations:  # BC5CDR has one relation, so pair every chemical with every disease.
        predictions["co-occurrence in the document"] = {
            (document.doc_id, head.entity_id, commonest, tail.entity_id)
            for document in test_documents(config)
            for head, tail in product(document.mentions, repeat=2)
            if (head.type, tail.type) == ("Chemical", "Disease")
        }
    print_scores(predictions, truth)


def main() -> None:
    datasets = {"bc5cdr": bc5cdr, "redocred": redocred}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the dataset and glove/")
    parser.add_argument("dataset", choices=datasets)
    parser.add_argument(
        "--keep", type=Path, help="an empty folder to work in, and to leave the lake in"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        settings = datasets[options.dataset](options.data.absolute(), folder)
        settings["checker"] = {"model": "none"}  # The cut-off is on the model's own score.
        (folder / "relpipe.yaml").write_text(yaml.safe_dump(settings))
        config = Config.model_validate(settings, context={"folder": folder})
        for stage in (build_bags, train, score):
            stage(config)
        measure(config)


if __name__ == "__main__":
    main()
