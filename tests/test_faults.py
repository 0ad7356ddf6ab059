import json
import random
import shutil
import time

import pytest
from deltalake import QueryBuilder
from faults import Scenario
from support import sql

from relpipe.config import load_config
from relpipe.lake.commits import commits_since
from relpipe.lake.tables import Lake
from relpipe.stages.status import status

pytestmark = [pytest.mark.spark, pytest.mark.ray, pytest.mark.slow]


@pytest.fixture(scope="module")
def scenario(spark, demo_run, tmp_path_factory):
    return Scenario(shutil.copytree(demo_run[0], tmp_path_factory.mktemp("faults") / "demo"))


def test_a_driver_killed_among_its_commits_is_recorded_and_made_good(scenario):
    assert scenario.kill("build-bags", "committing driver", random.Random(1)) == -9
    last = sql(scenario.folder, "SELECT status FROM runs ORDER BY started_at DESC LIMIT 2")
    assert last[0] == ("succeeded",)
    assert status(load_config(scenario.folder / "relpipe.yaml"))["healthy"]


def test_training_outlives_its_worker(scenario):
    assert scenario.kill("train", "worker", random.Random(0), seconds=8) == 0


def test_training_goes_on_after_its_driver_is_killed(scenario):
    scenario.reset("train")
    job = scenario.start("train")
    while job.poll() is None and not list(scenario.lake.glob("training/*/checkpoint.safetensors")):
        time.sleep(0.05)
    job.kill()
    job.wait()
    found = status(load_config(scenario.folder / "relpipe.yaml"))
    assert (found["healthy"], found["runs"][0]["status"]) == (False, "killed")
    scenario.check("train", rerun=True)
    last, killed = sql(
        scenario.folder, "SELECT status, counts FROM runs ORDER BY started_at DESC LIMIT 2"
    )
    assert (json.loads(last[1])["resumed"], killed[0]) == (True, "killed")


def test_other_programs_find_evidence_for_every_fact_after_any_commit(scenario):
    """The clean `score` both added facts and withdrew some."""
    before, after = (Lake(each["score"] / "lake") for each in (scenario.before, scenario.after))
    versions = {table: before.version(table) for table in ("facts", "evidence")}
    commits = sorted(
        (commit.timestamp, commit.version, table)
        for table in versions
        for commit in commits_since(before.state.tables[table], after.latest(table))
    )
    assert [table for *_, table in commits] == ["evidence", "facts", "evidence"]
    for _, version, table in commits:
        versions[table] = version
        engine = QueryBuilder()
        for name in versions:
            engine.register(name, after.table(name, versions[name]))
        joined = "facts LEFT JOIN evidence USING (head_id, relation, tail_id) WHERE rank = 1"
        counts = f"SELECT count(*) - (SELECT count(*) FROM facts) AS n FROM {joined}"
        assert engine.execute(counts).read_all()["n"].to_pylist() == [0]
