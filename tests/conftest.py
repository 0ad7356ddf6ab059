import os
import shutil

import pytest
from hypothesis import settings
from support import DEMO, relpipe

from relpipe.config import Spark

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
# Jobs this small end before the optimising compiler has paid for itself.
os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    from relpipe.engines.spark import spark_session

    with spark_session(Spark(master="local[2]")) as session:
        yield session


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """The example's folder after `relpipe run`, and what that printed. Do not change it."""
    folder = tmp_path_factory.mktemp("demo") / "a folder with spaces"
    shutil.copytree(DEMO, folder, ignore=shutil.ignore_patterns("lake"))
    return folder, relpipe("run", cwd=folder)


@pytest.fixture
def demo(demo_run, tmp_path):
    """A copy of that folder to change."""
    return shutil.copytree(demo_run[0], tmp_path / "demo")


@pytest.fixture
def folder(tmp_path):
    """A copy of the example, with nothing run in it."""
    return shutil.copytree(DEMO, tmp_path / "example", ignore=shutil.ignore_patterns("lake"))
