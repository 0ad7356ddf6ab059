"""A purged document leaves nothing behind, and does not come back."""

import json
from pathlib import Path

import pytest
from support import sql

from relpipe.config import load_config
from relpipe.lake.tables import DataFile, Lake
from relpipe.stages.purge import purge
from relpipe.stages.score import score

pytestmark = pytest.mark.spark

PRIVATE = {
    "text": "The capital of Zubrovia is Lutzgrad.",
    "mentions": [{"id": "zubrovia", "start": 15, "end": 23}, {"id": "x9", "start": 27, "end": 35}],
}
OTHERS = [{"text": "The capital of Ghana is Cusco."}, {"text": "The capital of Peru is Accra."}]


def scored(demo, corpus, *documents):
    (demo / "news.jsonl").write_text("\n".join(map(json.dumps, documents)))
    config = load_config(demo / "relpipe.yaml", [f"score.corpora.{corpus}.paths=news.jsonl"])
    score(config)
    return config


def traces(demo):
    """The tables that have either name in any file, of whatever version, or in their logs."""
    lake, found = Lake(demo / "lake"), set()
    for file in filter(Path.is_file, (demo / "lake").rglob("*")):
        table, *path = file.relative_to(demo / "lake").parts
        content = file.read_bytes()
        if file.suffix == ".parquet":
            stored = lake.parquet(table, DataFile("/".join(path), 0, 0, None))
            content = str(stored.read().to_pylist()).encode()
        if b"zubrovia" in content.lower() or b"lutzgrad" in content.lower():
            found.add(table)
    return found


def test_a_purge_is_final(spark, demo):
    config = scored(demo, "news", PRIVATE, OTHERS[0])
    assert traces(demo) >= {"sentences", "facts", "evidence", "fact_changes"}
    # As if every `score` had been killed after its commit.
    Lake(demo / "lake").table("runs").delete("stage = 'score'")

    assert purge(config, ["news.jsonl:1"]).counts["purged"] == 1
    assert traces(demo) == set()
    assert sql(demo, "SELECT * FROM facts WHERE head_id = 'ghana' AND tail_id = 'cusco'")

    scored(demo, "renamed", OTHERS[1], PRIVATE)
    scored(demo, "news", OTHERS[1], PRIVATE)
    assert traces(demo) == set()
    assert sorted(sql(demo, "SELECT corpus, doc_id FROM documents WHERE corpus != 'main'")) == [
        ("news", "news.jsonl:1"),
        ("renamed", "news.jsonl:1"),
    ]
