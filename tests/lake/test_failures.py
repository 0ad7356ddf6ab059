"""How a run that fails ends: in one line, with a row in `runs`, and with no work thrown away."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
from support import relpipe, sql

from relpipe.cli.main import main
from relpipe.config import load_config
from relpipe.errors import UserError, without_secrets
from relpipe.lake.tables import Lake
from relpipe.stages.maintain import maintain
from relpipe.stages.status import status
from relpipe.stages.train import train

LAST_RUN = "SELECT stage, status FROM runs ORDER BY started_at DESC LIMIT 1"


@pytest.mark.parametrize(
    ("command", "override", "stage"),
    [
        ("build-bags", "kb.entities=gone.tsv", "build-bags"),
        ("run", "corpus.paths=gone", "build-bags"),
        ("train", "model.vectors=gone.txt", "train"),
        ("score", "score.corpora.news.paths=gone", "score"),
    ],
)
def test_a_missing_input_is_recorded(demo, monkeypatch, command, override, stage):
    monkeypatch.chdir(demo)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit, match="2"):
        main([command, override])
    assert sql(demo, LAST_RUN) == [(stage, "failed")]
    assert not status(load_config("relpipe.yaml"))["healthy"]


def test_a_run_that_another_keeps_out_is_recorded(demo):
    with Lake(demo / "lake").writing():
        relpipe("score", cwd=demo, status=2)
    assert sql(demo, LAST_RUN) == [("score", "failed")]


def test_training_after_maintain_keeps_its_work_when_ray_is_down(demo, monkeypatch):
    @contextmanager
    def no_ray(*_):
        raise UserError("no Ray cluster answers")
        yield

    config, lake = load_config(demo / "relpipe.yaml"), Lake(demo / "lake")
    lake.table("sentences").optimize.z_order(["doc_id"])  # Rewrites even a single file.
    maintain(config)
    monkeypatch.setattr("relpipe.training.session.ray_session", no_ray)
    with pytest.raises(UserError, match="no Ray cluster"):
        train(config)
    assert len(list(demo.glob("lake/training/*/plan.json"))) == 1


def test_a_full_disk_ends_in_one_line(demo):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(
            [sys.executable, "-m", "relpipe", "sql", "--format", "csv", "SELECT * FROM sentences"],
            cwd=demo,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert done.stderr.startswith("relpipe: No space left on device")
    assert "Traceback" not in done.stderr


def test_a_read_only_lake_ends_in_one_line(demo):
    subprocess.run(["chmod", "-R", "a-w", demo / "lake"], check=True)
    obeying_modes = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*obeying_modes, sys.executable, "-m", "relpipe", "maintain"]
    done = subprocess.run(command, cwd=demo, capture_output=True, text=True)
    assert done.stderr.startswith("relpipe: Permission denied")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


@pytest.mark.spark
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["Ctrl-C", "SIGTERM"],
)
def test_a_signal_ends_in_one_line_and_no_secret_is_among_the_arguments_of_spark(
    folder, send, number
):
    command = [sys.executable, "-m", "relpipe", "build-bags"]
    with (folder / "relpipe.yaml").open("a") as config:
        config.write("\nspark: {conf: {spark.hadoop.fs.s3a.secret.key: hunter2hunter2}}\n")
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as job:
        assert any("Reading the KB" in line for line in job.stderr)
        arguments = [" ".join(child.cmdline()) for child in psutil.Process(job.pid).children()]
        time.sleep(1)
        send(job.pid, number)
        said = job.stderr.read()
    assert (job.returncode, said) == (130, "relpipe: interrupted\n")
    assert sql(folder, LAST_RUN) == [("build-bags", "interrupted")]
    assert any("SparkSubmit" in line for line in arguments)
    assert not any("hunter2" in line for line in arguments)


@pytest.mark.parametrize("name", ["api_key", "apikey", "password", "X-Amz-Signature", "auth"])
def test_a_secret_in_a_url_is_left_out(name):
    url = f"https://example.org/a.jsonl?page=2&{name}=hunter2"
    assert without_secrets(url) == "https://example.org/a.jsonl?page=2&"


def test_an_escape_code_in_an_error_does_not_reach_the_terminal(folder):
    message = relpipe("build-bags", 'corpus.paths="a\\e[2Jb"', cwd=folder, status=2).stderr
    assert "a [2Jb" in message
