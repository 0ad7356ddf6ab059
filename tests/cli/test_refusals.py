import os
import subprocess
import sys

import pytest
from support import relpipe

from relpipe.lake.tables import Lake


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "corpus.paths=nowhere"], "corpus.paths: no file at"),
        (["run", "model.vectors=nowhere.txt"], "model.vectors: no file at"),
        (["run", "model.name=bert"], "no preset bert"),
        (["run", "trian.epochs=1"], "unknown key; did you mean train?"),
        (["run", "-c", "other.yaml"], "other.yaml: no such config"),
        (["sql", "SELECT 1"], "holds no lake yet"),
        (["build-bags", "lake=a[1]"], "Delta cannot have [ in a path"),
        (["init"], "relpipe.yaml was not written"),
    ],
)
def test_a_mistake_exits_2_with_one_line_before_any_work(folder, arguments, message):
    (line,) = relpipe(*arguments, cwd=folder, status=2).stderr.splitlines()
    assert message in line
    assert not (folder / "lake").exists()


def test_no_java_exits_2(folder):
    env = os.environ | {"PATH": "", "JAVA_HOME": ""}
    assert "Spark needs Java" in relpipe("build-bags", cwd=folder, status=2, env=env).stderr


def test_init_writes_a_config_that_asks_for_a_corpus(tmp_path):
    relpipe("init", "new", cwd=tmp_path)
    assert "corpus.paths: no file at" in relpipe("run", cwd=tmp_path / "new", status=2).stderr


def test_help_imports_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "relpipe", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "relpipe.cli.main" in imports
    assert not any(name in imports for name in ("torch", "pyspark", "numpy", "pydantic"))


def test_a_second_writer_stops_with_a_message(folder):
    with Lake(folder / "lake").writing():
        assert "another run is writing" in relpipe("build-bags", cwd=folder, status=2).stderr
