"""relpipe's readers see all of a run's changes or none, whatever else happens to the tables."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from support import sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake.query import records
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT

KILLED_RUN = """
import os, sys
sys.path.insert(0, sys.argv[1])
from test_transactions import Lake, run, write
with run(Lake(sys.argv[2])) as tables:
    write(tables, 2, mode="overwrite")
    tables.replace_small("relations", [{"relation": "new"}])
    os._exit(9)
"""


@pytest.fixture
def lake(tmp_path):
    lake = Lake.upgraded(tmp_path / "lake", create=True)
    with run(lake) as tables:
        write(tables, 1)
        write(tables, 3)
        assert has_work(tables)
    return lake


def run(lake):
    return writing(Lake(lake.root), "score", load_config({}), SILENT)


def write(tables, *keys, mode="append"):
    tables.write_arrow("checks", pa.table({"key": keys, "checked": [0.5] * len(keys)}), mode)


def has_work(tables):
    return bool(tables.compare("a step", tables.signatures("checks")).changed)


def keys(lake):
    return [row["key"] for row in records(lake, "SELECT key FROM checks ORDER BY key")]


def seen_from_outside(lake):
    return sum(file.rows for file in lake.files("checks", lake.latest("checks").version()))


def kill_a_run(tmp_path):
    command = [sys.executable, "-c", KILLED_RUN, Path(__file__).parent, tmp_path / "lake"]
    path = os.pathsep.join(sys.path)
    assert subprocess.call(command, env=os.environ | {"PYTHONPATH": path}) == 9


def test_a_run_is_seen_only_by_readers_that_start_after_it(lake):
    with run(lake) as tables:
        write(tables, 2)
        reader = Lake(lake.root)
        assert (keys(tables.lake), keys(reader)) == ([1, 2, 3], [1, 3])
    assert (keys(Lake(lake.root)), keys(reader)) == ([1, 2, 3], [1, 3])


def test_a_run_that_fails_is_undone_for_every_reader(lake, tmp_path):
    with pytest.raises(ZeroDivisionError), run(lake) as tables:
        write(tables, 2, mode="overwrite")
        raise ZeroDivisionError
    assert (keys(Lake(lake.root)), seen_from_outside(lake)) == ([1, 3], 2)
    assert sql(tmp_path, "SELECT status FROM runs ORDER BY started_at")[-1] == ("failed",)
    with run(lake) as tables:
        assert not has_work(tables)


def test_a_killed_run_is_never_seen_and_the_next_undoes_it(lake, tmp_path):
    kill_a_run(tmp_path)
    assert (keys(Lake(lake.root)), seen_from_outside(lake)) == ([1, 3], 1)
    assert sql(tmp_path, "SELECT * FROM relations") == []
    with run(lake) as tables:
        assert not has_work(tables)
    assert (keys(Lake(lake.root)), seen_from_outside(lake)) == ([1, 3], 2)
    assert sql(tmp_path, "SELECT * FROM relations") == []


def test_a_killed_run_that_can_no_longer_be_undone_makes_the_next_redo_all_work(lake, tmp_path):
    kill_a_run(tmp_path)
    lake.latest("checks").vacuum(0, dry_run=False, enforce_retention_duration=False)
    with run(lake) as tables:
        assert has_work(tables)


def test_a_compaction_during_a_run_doubles_no_row_and_causes_no_work(lake):
    with run(lake) as tables:
        assert not has_work(tables)  # The run has seen the files that are then replaced.
        lake.latest("checks").optimize.compact()
        assert not has_work(tables)
        write(tables, 1, 2, 3, mode="overwrite")
    assert keys(Lake(lake.root)) == [1, 2, 3]


def test_a_change_from_outside_stops_a_run_is_seen_at_once_and_makes_the_next_redo_all(lake):
    with pytest.raises(UserError, match="another program changed checks"), run(lake) as tables:
        lake.latest("checks").delete("key = 1")
        write(tables, 2)
    assert keys(Lake(lake.root)) == [3]
    with run(lake) as tables:
        assert has_work(tables)

    lake.latest("checks").delete("key = 3")
    assert keys(Lake(lake.root)) == []
    with run(lake) as tables:
        assert has_work(tables)
