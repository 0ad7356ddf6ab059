"""Spark's Python daemon, with workers that hand their work to the test, as if it held a GPU."""

from pathlib import Path

import torch
from pyspark import daemon

from relpipe.engines import hosting, task_device


def handed_over(_, work):
    with Path("handed-over").open("a") as marks:
        marks.write(".")
    return hosting.hosted(str(Path.cwd()), work)


torch.cuda.device_count = lambda: 1
task_device._is_usable = lambda *_: True
task_device.hosted = handed_over
daemon.manager()
