"""relpipe deletes and replaces only what it wrote."""

import json
import os
import time
from uuid import uuid4

import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import relpipe, sql

from relpipe.config import load_config
from relpipe.curation.files import text_file
from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.tables import Lake
from relpipe.stages.evaluate import evaluate
from relpipe.stages.export import export
from relpipe.stages.maintain import maintain
from relpipe.stages.purge import purge
from relpipe.stages.report import report
from relpipe.stages.review import export_review

DAY = 86400
USERS_FILES = [
    "scratch/notes.txt",
    "scratch-pad/notes.txt",
    "documents/a.txt",
    "triples/part-00000-1f0e-c000.snappy.parquet",
    "reports/2020.pdf",
    "training/slides/1.txt",
    "tuning/piano.txt",
]


def age(files, days):
    for file in files:
        os.utime(file, (time.time() - days * DAY,) * 2)


def test_a_lake_is_not_made_among_other_files(folder):
    before = set(folder.rglob("*"))
    message = relpipe("build-bags", "lake=.", cwd=folder, status=2).stderr
    assert "name an empty or new folder" in message
    assert set(folder.rglob("*")) == before


def test_a_lake_is_made_beside_hidden_files_and_after_a_first_run_that_was_cut_off(tmp_path):
    (tmp_path / ".gitkeep").touch()
    (tmp_path / "bags/_delta_log").mkdir(parents=True)
    assert Lake.upgraded(tmp_path, create=True).files("facts") == []


@pytest.mark.spark
def test_upkeep_leaves_the_users_files_in_an_existing_lake(spark, demo):
    config, files = load_config(demo / "relpipe.yaml"), [demo / "lake" / f for f in USERS_FILES]
    abandoned = demo / "lake/training" / ("0" * 20) / "plan.json"
    for file in (*files, abandoned):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    # Files with the names that Spark gives: the user's, and two that a killed run left.
    own, *strays = (demo / f"lake/triples/part-00000-{uuid4()}-c000.snappy.parquet" for _ in "abc")
    pq.write_table(pa.table({"head_id": ["a"], "relation": ["r"], "tail_id": ["b"]}), own)
    stored = (demo / "lake/triples" / Lake(demo / "lake").files("triples")[0].path).read_bytes()
    strays[0].write_bytes(stored)
    strays[1].write_bytes(stored[:100])
    age([*files, abandoned, own, *strays], 100)
    page = report(config)

    assert maintain(config).counts["training_runs_dropped"] == 1
    purge(config, ["ghana"])
    assert [file.read_text() for file in files] == ["mine"] * len(files)
    assert not page.exists()
    assert not abandoned.exists()
    assert [file.exists() for file in (own, *strays)] == [True, False, False]

    for table in TABLES:  # Other programs read what is left.
        read = polars.read_delta(str(demo / "lake" / table))
        assert (len(read),) == sql(demo, f"SELECT count(*) FROM {table}")[0]
        assert read.columns == table_schema(table).columns


def test_a_file_is_kept_for_the_days_since_it_was_replaced(tmp_path):
    lake = Lake.upgraded(tmp_path, create=True)
    for number in range(2):
        lake.append("runs", {"run_id": str(number)})
    old = [tmp_path / "runs" / file.path for file in lake.files("runs")]
    config = load_config({"lake": lake.root})
    lake.latest("runs").optimize.compact()
    log = max((tmp_path / "runs/_delta_log").glob("*.json"))
    actions = list(map(json.loads, log.read_text().splitlines()))
    for action in actions:
        if "remove" in action:
            action["remove"]["deletionTimestamp"] -= 10 * DAY * 1000
    log.write_text("\n".join(map(json.dumps, actions)))
    lake.table("runs").create_checkpoint()
    age(old, 100)

    assert maintain(config, keep_days=30).counts["files_deleted"] == 0
    assert maintain(config, keep_days=7).counts["files_deleted"] == 2
    assert not any(file.exists() for file in old)
    assert sum(file.rows for file in lake.files("runs")) == 4


@pytest.mark.parametrize(
    "statement",
    [
        "COPY (SELECT 1) TO '{}' STORED AS CSV",
        "/* select */ -- select\n explain analyze COPY (SELECT 1) TO '{}' STORED AS CSV",
        "/* /* */ SELECT */ COPY (SELECT 1) TO '{}' STORED AS CSV",
        "SELECT 1; COPY (SELECT 1) TO '{}' STORED AS CSV",
        "CREATE EXTERNAL TABLE t (a int) STORED AS CSV LOCATION '{}'",
        "INSERT INTO triples SELECT * FROM triples",
        "WITH t AS (SELECT * FROM triples) INSERT INTO triples SELECT * FROM t",
        "DELETE FROM triples",
    ],
)
def test_sql_only_reads(demo, statement):
    before = {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()}
    with pytest.raises(UserError, match="SQL: "):
        sql(demo, statement.format(demo / "triples.tsv"))
    assert {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(
    "statement",
    [
        "-- a note\n/* more */ (select 1)",
        "EXPLAIN ANALYZE SELECT 1",
        "DESCRIBE facts",
        "VALUES (1)",
    ],
)
def test_sql_runs_every_kind_of_query(demo_run, statement):
    assert sql(demo_run[0], statement)


def test_no_output_replaces_an_input_or_a_review_sheet(demo):
    (demo / "news").mkdir()
    (demo / "news/train.jsonl").write_text('{"text": "Lima is in Peru."}')
    (demo / "link.csv").symlink_to("entities.tsv")
    config = load_config(demo / "relpipe.yaml", ["score.corpora.news.paths=news"])
    export_review(config, demo / "review.csv")
    export_review(config, demo / "review.xlsx")
    before = {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()}
    for write in (
        lambda: export(config, demo / "corpus.jsonl"),
        lambda: export(config, demo / "link.csv"),
        lambda: export(config, demo / "news", "opennre"),
        lambda: export(config, demo / "review.csv"),
        lambda: export(config, demo / "review.xlsx", "csv"),
        lambda: report(config, demo / "triples.tsv"),
        lambda: evaluate(config, predictions=demo / "corpus.jsonl"),
    ):
        with pytest.raises(UserError, match="choose another name"):
            write()
    assert {file: file.read_bytes() for file in demo.rglob("*") if file.is_file()} == before
    assert export(config, demo / "facts.csv") == export(config, demo / "facts.csv") > 0


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    file, link = tmp_path / "private.csv", tmp_path / "link.csv"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    with text_file(link) as stream:
        stream.write("new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def test_a_replaced_file_that_has_no_link_keeps_its_mode(tmp_path):
    file = tmp_path / "private.csv"
    file.write_text("old")
    file.chmod(0o640)
    with text_file(file) as stream:
        stream.write("new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o640)
