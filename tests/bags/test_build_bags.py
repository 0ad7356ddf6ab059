import gzip
import json

import pytest
from support import last_counts, sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake.schemas import VERSIONED
from relpipe.lake.tables import Lake
from relpipe.stages.build_bags import build_bags

pytestmark = [pytest.mark.spark, pytest.mark.ray]


def append(file, text):
    file.write_text(file.read_text() + text)


def test_bad_records_go_to_rejects_and_every_record_is_counted(spark, demo):
    append(demo / "corpus.jsonl", '{"id": "spain", "text": "Spain borders Peru."}\n{oops\n')
    append(demo / "entities.tsv", "nameless\n")
    (demo / "relations.csv").write_text("relation,name\ncapital,has capital\n")
    build_bags(load_config(demo / "relpipe.yaml", ["kb.relations=relations.csv"]))

    corpus = demo / "corpus.jsonl"
    rejects = sql(
        demo, "SELECT line, reason FROM rejects WHERE input = 'corpus.main' ORDER BY line"
    )
    assert rejects[0] == (62, f"repeats the id spain of {corpus} line 2")
    assert rejects[1][0] == 63
    assert sql(demo, "SELECT file FROM rejects WHERE input = 'kb'") == [
        (str(demo / "entities.tsv"),)
    ]
    assert sql(demo, "SELECT * FROM sentences WHERE text = 'Spain borders Peru.'") == []
    assert sql(demo, "SELECT DISTINCT unnest(labels) FROM bags") == [("has capital",)]
    counts = last_counts(demo)["corpus.main"]
    assert counts["documents"] == {"read": 63, "used": 61, "rejected": 2}
    assert counts["sentences"]["read"] == sql(demo, "SELECT sum(n_sentences) FROM documents")[0][0]
    assert (
        counts["sentences"]["used"]
        == sql(demo, "SELECT count(*) FROM sentences WHERE skipped IS NULL")[0][0]
    )


@pytest.mark.parametrize(
    ("key", "content", "message"),
    [
        (
            "kb.triples",
            b"x\tr\ty\n",
            r"no positive bag to train on: none of the [\d,]+ entity pairs",
        ),
        ("kb.triples", b"a\tr\tb\nx\ty\nx\ty\n", r"bad\.gz line 2: expected 3 columns"),
        ("corpus.paths", None, r"bad\.gz: cannot be read"),
    ],
)
def test_unusable_input_fails_the_run_and_changes_no_table(
    spark, demo_run, demo, key, content, message
):
    (demo / "bad.gz").write_bytes(gzip.compress(content) if content else b"not gzip")
    with pytest.raises(UserError, match=message):
        build_bags(load_config(demo / "relpipe.yaml", [f"{key}=bad.gz"]), full=True)
    lake, before = Lake(demo / "lake"), Lake(demo_run[0] / "lake")
    for table in VERSIONED:  # as other programs see them
        assert lake.files(table, lake.latest(table).version()) == before.files(table), table
    assert sql(demo, "SELECT status FROM runs ORDER BY started_at DESC LIMIT 1") == [("failed",)]


def test_opennre_rows_become_bags_with_each_sentence_stored_once(spark, tmp_path):
    def row(text, head, tail, relation):
        tokens = text.split()
        h, t = (
            {"id": name.lower(), "pos": [tokens.index(name), tokens.index(name) + 1]}
            for name in (head, tail)
        )
        return json.dumps({"token": tokens, "h": h, "t": t, "relation": relation}) + "\n"

    shared = "A met B in C"
    (tmp_path / "train").write_text(
        row(shared, "A", "B", "r") + row(shared, "A", "B", "s") + row("B likes A", "A", "B", "r")
    )
    (tmp_path / "test").write_text(row(shared, "C", "A", "NA"))
    (tmp_path / "c.yaml").write_text("dataset: {train: train, test: test}\nbags: {valid_share: 0}")
    build_bags(load_config(tmp_path / "c.yaml"))
    assert sql(
        tmp_path, "SELECT head_id, tail_id, labels, split, n_sentences FROM bags ORDER BY 1"
    ) == [
        ("a", "b", ["r", "s"], "train", 2),
        ("c", "a", [], "test", 1),
    ]
    assert sql(tmp_path, "SELECT text FROM sentences ORDER BY 1") == [(shared,), ("B likes A",)]
    assert sql(tmp_path, "SELECT DISTINCT entity_id, surface FROM mentions ORDER BY 1") == [
        ("a", "A"),
        ("b", "B"),
        ("c", "C"),
    ]
