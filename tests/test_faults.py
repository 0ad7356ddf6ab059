import json
import random
import shutil
import time

import pytest
from faults import Scenario
from support import sql

from relpipe.config import load_config
from relpipe.lake import transaction
from relpipe.stages.status import status

pytestmark = [pytest.mark.spark, pytest.mark.ray]


@pytest.fixture(scope="module")
def scenario(spark, demo_run, tmp_path_factory):
    return Scenario(shutil.copytree(demo_run[0], tmp_path_factory.mktemp("faults") / "demo"))


def test_a_driver_killed_among_its_commits_is_recorded_and_made_good(scenario):
    assert scenario.kill("build-bags", "committing driver", random.Random(1)) == -9
    last = sql(scenario.folder, "SELECT status FROM runs ORDER BY started_at DESC LIMIT 2")
    assert last[0] == ("succeeded",)
    assert status(load_config(scenario.folder / "relpipe.yaml"))["healthy"]


@pytest.mark.slow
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


def test_no_fact_lacks_evidence_after_any_commit(scenario, monkeypatch):
    make, seen = transaction._make, []

    def watched(lake, commit):
        make(lake, commit)
        seen.append(commit.table)
        joined = "FROM facts LEFT JOIN evidence USING (head_id, relation, tail_id)"
        assert sql(scenario.folder, f"SELECT * {joined} WHERE rank IS NULL") == []
        best = sql(scenario.folder, f"SELECT count(*) {joined} WHERE rank = 1")
        assert best == sql(scenario.folder, "SELECT count(*) FROM facts")

    monkeypatch.setattr(transaction, "_make", watched)
    scenario.reset("score")
    scenario.run("score")
    assert seen[-4:] == ["evidence", "facts", "evidence", "fact_changes"]
