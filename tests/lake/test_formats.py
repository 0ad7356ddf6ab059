"""Lakes that released versions wrote from the example still open, whole.

Each archive is the lake after `relpipe run` with a small model. In format 2, one fact was then
refused in a review, and the document `spain` purged.
"""

import shutil
from pathlib import Path

import pytest
from support import sql

from relpipe.config import load_config
from relpipe.facts.extractor import Extractor
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.tables import Lake
from relpipe.stages.build_bags import build_bags
from relpipe.stages.evaluate import evaluate
from relpipe.stages.export import export
from relpipe.stages.report import report
from relpipe.stages.score import score
from relpipe.stages.status import status
from relpipe.stages.why import why

SCORES = "SELECT head_id, relation, tail_id, score FROM facts WHERE relation = 'capital'"


@pytest.fixture(params=[1, 2], ids=lambda version: f"format {version}")
def version(request, folder):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.tar.xz"), folder)
    return request.param


@pytest.fixture
def config(version, folder):
    return load_config(folder / "relpipe.yaml")


def test_an_old_lake_is_read_as_it_is(folder, config):
    files = set(folder.rglob("*"))
    (found,) = Extractor(config)("The capital of Ghana is Accra.")
    assert (found["head_id"], found["relation"], found["in_kb"]) == ("ghana", "capital", True)
    assert evaluate(config)["auc"] > 0.5
    assert status(config)["rows"]["triples"] == 288
    assert why(config, "Ghana", "capital", "Accra")["sentences"]
    assert set(folder.rglob("*")) == files


def test_the_upgrade_adds_columns_and_keeps_every_row(version, folder, config):
    def rows():
        return {
            t: sorted(sql(folder, f"SELECT * FROM {t}"), key=repr) for t in TABLES if lake.has(t)
        }

    lake = Lake(config.lake)
    before = rows()
    Lake.upgraded(config.lake)
    after = rows()
    assert sorted(after) == TABLES
    for table, old in before.items():
        width = len(table_schema(table).columns)
        assert after[table] == [row + (None,) * (width - len(row)) for row in old], table
    if version == 2:
        assert (
            export(config, folder / "facts.csv")
            == sql(folder, "SELECT sum(accepted::int) FROM facts")[0][0]
        )
        assert "11 new facts accepted" in report(config).read_text()


@pytest.mark.spark
def test_an_old_model_gives_its_old_scores_and_reviews_and_purges_hold(
    spark, version, folder, config
):
    before = {row[:3]: row[3] for row in sql(folder, SCORES)}
    build_bags(config)
    score(config)
    after = {row[:3]: row[3] for row in sql(folder, SCORES)}
    assert len(after) > 50
    assert after == pytest.approx({fact: before[fact] for fact in after}, abs=2e-3)
    assert sql(folder, "SELECT count(*) FROM facts WHERE accepted AND in_kb")[0][0] > 150
    if version == 2:
        assert why(config, "France", "capital", "Paris")["stage"] == "refused by a reviewer"
        assert sql(folder, "SELECT * FROM documents WHERE doc_id = 'spain'") == []
