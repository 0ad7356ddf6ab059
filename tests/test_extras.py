"""An install with none of the extras."""

import subprocess
import sys

from support import DEMO

WITHOUT_EXTRAS = """
import importlib, pkgutil, sys

sys.modules.update(dict.fromkeys(["ray", "petastorm", "tensorboardX", "s3fs", "botocore", "grpc"]))
import relpipe.api, relpipe.stages
from relpipe.cli.main import main

for stage in pkgutil.iter_modules(relpipe.stages.__path__, "relpipe.stages."):
    importlib.import_module(stage.name)
main(sys.argv[1:])
"""


def test_every_stage_loads_and_training_names_the_extra_that_it_needs(tmp_path):
    command = ["train", "-c", DEMO / "relpipe.yaml", f"lake={tmp_path}"]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS, *command], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        2,
        "relpipe: training needs Ray and Petastorm: install relpipe with its `train` extra\n",
    )
