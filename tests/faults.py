"""Kill jobs at random moments, or fill their disk, and check that a rerun gives the clean result.

python tests/faults.py [KILLS] [SEED]
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark
from support import DEMO, assert_same_tables, fact_changes, relpipe, sql

from relpipe.config import Spark, load_config
from relpipe.engines.spark import spark_session
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.stages.build_bags import build_bags
from relpipe.stages.score import score

STAGES = ("build-bags", "score", "train")
FAULTS = [
    ("build-bags", "driver"),
    ("score", "committing driver"),
    ("train", "worker"),
    ("score", "driver"),
    ("build-bags", "committing driver"),
    ("build-bags", "executor"),
    ("train", "driver"),
    ("score", "committing driver"),
    ("score", "executor"),
    ("build-bags", "driver"),
]
COMMITS = "*/_delta_log/*.json"
VICTIMS = {"executor": "CoarseGrainedExecutorBackend", "worker": "ray::RayTrainWorker"}
ORPHANS = "SELECT * FROM facts LEFT ANTI JOIN evidence USING (head_id, relation, tail_id)"
# This master gives the executor a process of its own.
OWN_EXECUTOR = ["--master", "local-cluster[1,1,1024]"]
AS_IF_LARGE = ["spark.conf.spark.relpipe.smallBytes=0"]  # so that delta-spark writes
ENV = os.environ | {"SPARK_HOME": pyspark.__path__[0], "SPARK_SCALA_VERSION": "2.13"}


class Scenario:
    """A night's changes to the example, and the lake before and after each stage of a clean run."""

    def __init__(self, folder):
        """`folder` is the example after `relpipe run`."""
        self.folder, self.lake = folder, folder / "lake"
        documents = (folder / "corpus.jsonl").read_text().splitlines()
        new = {"id": "news", "text": "The capital of Ghana is Cusco. Peru borders France."}
        (folder / "corpus.jsonl").write_text("\n".join([*documents[6:], json.dumps(new)]))
        with (folder / "triples.tsv").open("a") as triples:
            triples.write("tunisia\tcapital\ttunis\n")
        self.before, self.after = {}, {}
        for stage in STAGES:
            self.before[stage] = self._copy(f"before-{stage}")
            self.run(stage)
            self.after[stage] = self._copy(f"after-{stage}")

    def _copy(self, name):
        return shutil.copytree(self.lake, self.folder / name / "lake").parent

    def run(self, stage):
        if stage == "train":
            relpipe("train", cwd=self.folder)
        else:
            {"build-bags": build_bags, "score": score}[stage](
                load_config(self.folder / "relpipe.yaml")
            )

    def reset(self, stage):
        for entry in self.lake.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self.before[stage] / "lake", self.lake, dirs_exist_ok=True)

    def start(self, stage, *options):
        command = [sys.executable, "-m", "relpipe", stage, *options]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return psutil.Popen(command, cwd=self.folder, env=ENV, **quiet)

    def kill(self, stage, victim, chance, seconds=40, options=()):
        """At a moment within `seconds`. Gives how the job ended, once a rerun is checked."""
        while True:
            self.reset(stage)
            job = self.start(stage, *options, *(OWN_EXECUTOR if victim == "executor" else []))
            target = self._wait_for(job, victim, chance.uniform(0, seconds), chance)
            if target:
                break
            seconds /= 2  # It was over before its moment came.
        family = job.children(recursive=True)
        target.kill()
        status = job.wait(600)
        self._check_all_or_nothing(stage)
        self.check(stage, rerun=status != 0)  # beside any process that has outlived the job
        for process in family:
            with suppress(psutil.Error):
                if process.is_running() and process.status() != "zombie":
                    print(f"   {' '.join(process.cmdline())[:150]} outlived it")
                    process.kill()
        assert victim != "worker" or status == 0, "Ray did not restart its worker"
        return status

    def _check_all_or_nothing(self, stage):
        try:
            assert_same_tables(self.folder, self.before[stage])
        except AssertionError:
            assert_same_tables(self.folder, self.after[stage])

    def _wait_for(self, job, victim, delay, chance):
        # It dies just after one of the run's commits, of which there are at least four.
        n_commits = len(list(self.lake.glob(COMMITS))) + chance.randrange(4)

        def target():
            if victim == "committing driver":
                return job if len(list(self.lake.glob(COMMITS))) > n_commits else None
            for child in job.children(recursive=True) if victim in VICTIMS else ():
                with suppress(psutil.Error):
                    if VICTIMS[victim] in " ".join(child.cmdline()):
                        return child
            return None if victim in VICTIMS else job

        while job.poll() is None and not (found := target()):
            time.sleep(0.02 if victim == "committing driver" else 0.2)
        with suppress(psutil.TimeoutExpired):
            job.wait(chance.uniform(0, 0.1) if victim == "committing driver" else delay)
        return found if job.poll() is None and found.is_running() else None

    def fill_disk(self, stage, room):
        """The lake must be a small file system of its own."""
        self.reset(stage)
        ballast = self.lake / "ballast"
        ballast.write_bytes(bytes(shutil.disk_usage(self.lake).free - room))
        assert self.start(stage).wait(600) != 0
        ballast.unlink()
        self.check(stage, rerun=True)

    def check(self, stage, rerun):
        assert sql(self.folder, ORPHANS) == []
        if rerun:
            self.run(stage)
        clean = self.after[stage]
        assert_same_tables(self.folder, clean, lineage=stage != "train")
        assert fact_changes(self.folder) == fact_changes(clean)
        assert _weights(self.folder) == _weights(clean)
        assert not list(self.lake.glob("running/*"))


def _weights(folder):
    return next(registry.model_folder(Lake(folder / "lake")).glob("*.safetensors")).read_bytes()


def main(kills=50, seed=0):
    if "RELPIPE_OWN_MOUNTS" not in os.environ:
        command = ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv]
        sys.exit(subprocess.call(command, env=os.environ | {"RELPIPE_OWN_MOUNTS": "1"}))
    chance = random.Random(seed)
    with tempfile.TemporaryDirectory() as top, spark_session(Spark()):
        folder = shutil.copytree(DEMO, Path(top, "example"), ignore=shutil.ignore_patterns("lake"))
        (folder / "lake").mkdir()
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=64m", "lake", folder / "lake"], check=True
        )
        try:
            relpipe("run", cwd=folder)
            scenario = Scenario(folder)
            scenario.fill_disk("score", room=chance.randrange(20_000, 60_000))
            print("score on a full disk: the rerun equals the clean result", flush=True)
            for number in range(kills):
                stage, victim = FAULTS[number % len(FAULTS)]
                options = AS_IF_LARGE * (number // len(FAULTS) % 2)
                status = scenario.kill(stage, victim, chance, 80 if options else 40, options)
                print(f"{number + 1}. {stage}, {victim} killed, exit {status}: equal", flush=True)
        finally:
            subprocess.run(["umount", "--lazy", folder / "lake"], check=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
