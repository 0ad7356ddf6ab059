"""How Spark's tasks and Ray's workers get a GPU, or do without. Stand-ins play the GPUs."""

import json
import os
import subprocess
import sys

import pytest
import torch
from servers import PATH, can_confine, confined, run
from support import ROOT, assert_same_tables, last_counts, relpipe

from relpipe.engines.hosting import hosted
from relpipe.errors import UserError

HOST = """
import sys
from relpipe.engines.hosting import hosted

hosted(sys.argv[1], lambda: print(flush=True))
sys.stdin.read()
"""


def test_work_runs_in_the_holder_of_a_name_until_that_process_ends(tmp_path):
    def refuse():
        raise UserError("no such model")

    name, pipes = str(tmp_path), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOST, name], **pipes) as host:
        host.stdout.readline()
        pid = host.pid
        assert hosted(name, os.getpid) == pid
        with pytest.raises(UserError, match="no such model"):
            hosted(name, refuse)
        assert hosted(name, lambda: os._exit(1) if os.getpid() == pid else "mine") == "mine"
    assert hosted(name, os.getpid) == os.getpid()


@pytest.mark.spark
@pytest.mark.slow
def test_local_spark_shares_a_gpu_through_few_processes_unless_gpus_are_off(tmp_path):
    found = json.loads(run("python", ROOT / "tests/gpu_tasks.py", cwd=tmp_path).stdout)
    assert len({task["worker"] for task in found["auto"]}) == 2
    assert len({task["host"] for task in found["auto"]}) == 1
    assert {(task["device"], task["share"]) for task in found["auto"]} == {("cuda:0", "0.9")}
    for task in found["cpu"]:
        assert (task["device"], task["host"], task["share"]) == ("cpu", task["worker"], None)


@pytest.mark.spark
@pytest.mark.ray
@pytest.mark.slow
def test_scores_are_the_same_when_tasks_hand_their_batches_over(demo, demo_run):
    hosted(str(demo), os.getpid)
    paths = filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])
    env = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    relpipe(
        "score", "--full", "spark.conf.spark.python.daemon.module=gpu_daemon", cwd=demo, env=env
    )
    assert len((demo / "handed-over").read_text()) > 3
    assert_same_tables(demo, demo_run[0])


@pytest.fixture
def unusable_gpu(tmp_path):
    """Variables under which Ray and nvidia-smi see a GPU, and torch does not."""
    if torch.cuda.is_available():
        pytest.skip("this machine's GPU works")
    (tmp_path / "nvidia-smi").touch(0o755)
    path = f"{tmp_path}{os.pathsep}{PATH}"
    return os.environ | {"PATH": path, "RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}


@pytest.mark.spark
@pytest.mark.ray
@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["train train.epochs=1", "tune tune.trials=2 train.epochs=1", "score --full"]
)
def test_a_run_says_once_why_it_uses_the_cpu_and_records_that(command, demo, unusable_gpu):
    status = 2 * command.startswith("tune")  # The example is too small to compare its trials on.
    lines = relpipe(*command.split(), cwd=demo, env=unusable_gpu, status=status).stderr.splitlines()
    (reason,) = (line for line in lines if "torch cannot use cuda:0" in line)
    assert sum(line.endswith("Computing on the CPU") for line in lines) == 1
    assert last_counts(demo)["device"] == f"the CPU. {reason}"


@pytest.mark.spark
@pytest.mark.ray
def test_evaluation_tries_no_gpu_once_they_are_off(demo_run, unusable_gpu):
    for device, tries in (("auto", 1), ("cpu", 0)):
        said = relpipe("evaluate", f"device={device}", cwd=demo_run[0], env=unusable_gpu).stderr
        assert (said.count("torch cannot use"), said.count("Computing on the CPU")) == (tries, 1)


@can_confine()
@pytest.mark.ray
@pytest.mark.slow
@pytest.mark.parametrize(("gpus", "device"), [(1, "cuda:0"), (0, "the CPU")])
def test_a_cluster_scaled_to_zero_starts_a_gpu_if_it_may(gpus, device, tmp_path):
    node = json.dumps({"CPU": 1, "GPU": gpus})
    run(*confined(), "python", ROOT / "tests/ray_from_zero.py", node, cwd=tmp_path)
    assert (tmp_path / "chosen").read_text() == device
