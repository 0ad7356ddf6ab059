"""Spark's Python daemon, with workers that take the CPU for a GPU which they have to share."""

from pathlib import Path

import torch
from pyspark import daemon

from relpipe.engines import hosting, task_device


def counted(address, work, ask=hosting._ask):
    with Path("handed-over").open("a") as marks:
        marks.write(".")
    return ask(address, work)


hosting._ask = counted
torch.cuda.device_count = lambda: 1
task_device.best_device = lambda _: torch.device("cpu")
task_device.described = lambda _: ["a stand-in"]
daemon.manager()
