"""A run's changes to the tables all happen, or none do."""

import pyarrow as pa
import pytest
from support import sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.lake import registry, transaction
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT
from relpipe.stages.writing import writing


@pytest.fixture
def lake(tmp_path):
    return Lake.upgraded(tmp_path / "lake", create=True)


def run(lake):
    return writing(lake, "score", load_config({"lake": lake.root}), SILENT)


def add(tables, *keys, replacing=()):
    rows = pa.table({"key": keys, "checked": [0.5] * len(keys)})
    tables.changes.change("checks", tables.write_arrow("checks", rows), replacing)


def keys(tmp_path):
    return [key for (key,) in sql(tmp_path, "SELECT key FROM checks ORDER BY key")]


def test_a_run_that_fails_changes_nothing_and_leaves_no_file(lake, tmp_path):
    with pytest.raises(ZeroDivisionError), run(lake) as tables:
        add(tables, 1)
        raise ZeroDivisionError
    assert keys(tmp_path) == []
    assert not list(tmp_path.glob("lake/checks/**/*.parquet"))
    assert sql(tmp_path, "SELECT status FROM runs") == [("failed",)]


def test_the_next_run_makes_the_commits_that_a_dead_one_left(lake, tmp_path, monkeypatch):
    make = transaction._make

    def dies_after_one(lake, commit):
        make(lake, commit)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt), run(lake) as tables:
        patched.setattr(transaction, "_make", dies_after_one)
        add(tables, 1)
        add(tables, 2)
    assert keys(tmp_path) == [1]
    with run(lake):
        assert keys(tmp_path) == [1, 2]


def test_a_compaction_from_outside_during_a_run_doubles_no_row(lake, tmp_path):
    with run(lake) as tables:
        add(tables, 1)
        add(tables, 3)
    with pytest.raises(UserError, match="another program changed checks"), run(lake) as tables:
        add(tables, 1, 2, 3, replacing=tables.changes.files("checks"))
        lake.table("checks").optimize.compact()
    assert keys(tmp_path) == [1, 3]
    with run(lake) as tables:
        add(tables, 1, 2, 3, replacing=tables.changes.files("checks"))
    assert keys(tmp_path) == [1, 2, 3]


def test_rolling_back_undoes_each_promotion_in_turn(lake):
    for model_id in "abc":
        lake.store.write(f"models/{model_id}/{registry.CARD_FILE}", b"{}")
        registry.promote(lake, model_id)
    assert [registry.roll_back(lake), registry.roll_back(lake)] == ["b", "a"]
    with pytest.raises(UserError, match="no model was current before"):
        registry.roll_back(lake)
    assert registry.current(lake) == "a"
