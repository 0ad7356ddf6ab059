"""An input that looks like an accident stops the run, which is recorded and changes no table."""

import pandas as pd
import pytest
from support import sql

from relpipe import Pipeline
from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.stages.build_bags import build_bags
from relpipe.stages.score import score
from relpipe.stages.status import status

pytestmark = pytest.mark.spark


def test_a_half_written_kb_deletes_nothing(spark, demo):
    config = load_config(demo / "relpipe.yaml")
    rows = status(config)["rows"] | {"runs": 0}
    for name, part in (("entities.tsv", "entity records"), ("triples.tsv", "triples")):
        lines = (demo / name).read_text().splitlines(keepends=True)
        (demo / name).write_text("".join(lines[: len(lines) * 2 // 3]))
        with pytest.raises(UserError, match=f"kb: {part} fell from .* --full"):
            build_bags(config)
    assert status(config)["rows"] | {"runs": 0} == rows
    build_bags(config, full=True)
    assert status(config)["rows"]["triples"] < 200


def test_a_dataframe_that_lacks_most_of_its_corpus_deletes_nothing(spark, demo, monkeypatch):
    monkeypatch.setattr("relpipe.corpus.updating._FEW_DOCUMENTS", 10)
    few = pd.read_json(demo / "corpus.jsonl", lines=True)[:20]
    with pytest.raises(UserError, match="41 of a corpus's 61 documents have gone"):
        Pipeline(demo / "relpipe.yaml").build_bags(corpus=few)
    assert sql(demo, "SELECT count(*) FROM documents") == [(61,)]


def test_new_paths_that_lack_most_of_the_corpus_delete_nothing(spark, demo, monkeypatch):
    monkeypatch.setattr("relpipe.corpus.updating._FEW_DOCUMENTS", 10)
    lines = (demo / "corpus.jsonl").read_text().splitlines(keepends=True)
    (demo / "few.jsonl").write_text("".join(lines[:20]))
    with pytest.raises(UserError, match="41 of a corpus's 61 documents have gone"):
        build_bags(load_config(demo / "relpipe.yaml", ["corpus.paths=few.jsonl"]))
    assert sql(demo, "SELECT count(*) FROM documents") == [(61,)]


def test_a_renamed_relation_asks_for_a_new_model(spark, demo):
    config, file = load_config(demo / "relpipe.yaml"), demo / "triples.tsv"
    file.write_text(file.read_text().replace("\tcapital\t", "\tseat\t"))
    build_bags(config)
    with pytest.raises(UserError, match="knows the relation capital, which the KB no longer has"):
        score(config)
