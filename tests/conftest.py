import fcntl
import json
import os
import shutil
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

from relpipe.config import Spark

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
# Jobs this small end before the optimising compiler has paid for itself.
os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker's engines size themselves to its own cores.
    worker, workers = (
        int(os.environ["PYTEST_XDIST_WORKER"][2:]),
        int(os.environ["PYTEST_XDIST_WORKER_COUNT"]),
    )
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[worker::workers] or cores)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """One worker runs the demo, which takes minutes. Meanwhile the other takes what needs none."""
    later = {item.path for item in items if {"spark", "demo_run"} & {*item.fixturenames}}
    items.sort(key=lambda item: (item.path.name != "test_incremental.py", item.path in later))


@pytest.fixture(scope="session")
def spark():
    from relpipe.engines.spark import spark_session

    with spark_session(Spark(master="local[2]")) as session:
        yield session


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """The example's folder after `relpipe run`, and what that printed. Do not change it."""
    from support import DEMO, relpipe  # The models' tests run where Delta is not installed.

    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    folder, printed = shared / "a folder with spaces", shared / "printed.json"
    with (shared / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The first worker to ask runs it for all.
        if not printed.exists():
            shutil.copytree(DEMO, folder, ignore=shutil.ignore_patterns("lake"))
            done = relpipe("run", cwd=folder)
            printed.write_text(json.dumps({"stdout": done.stdout, "stderr": done.stderr}))
    return folder, SimpleNamespace(**json.loads(printed.read_text()))


@pytest.fixture
def demo(demo_run, tmp_path):
    """A copy of that folder to change."""
    return shutil.copytree(demo_run[0], tmp_path / "demo")


@pytest.fixture
def folder(tmp_path):
    """A copy of the example, with nothing run in it."""
    from support import DEMO

    return shutil.copytree(DEMO, tmp_path / "example", ignore=shutil.ignore_patterns("lake"))
