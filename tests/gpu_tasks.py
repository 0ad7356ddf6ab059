"""Local Spark with conf/gpu.yaml and a stand-in GPU. Prints which process serves each task."""

import json
import os
import sys
import time
from pathlib import Path

import pyarrow as pa
import torch
from support import ROOT

from relpipe.config import load_config
from relpipe.engines import task_device
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT

TASKS = 2


def work(device):
    return {"device": str(device), "host": os.getpid(), "share": os.environ.get("SHARE")}


def task(_):
    torch.cuda.device_count, torch.cuda.set_device = lambda: 1, lambda _: None
    torch.cuda.set_per_process_memory_fraction = lambda n, _: os.environ.update(SHARE=str(n))
    task_device.best_device = torch.device
    task_device.described = lambda device: [str(device)]
    Path(f"worker-{os.getpid()}").touch()
    while len([*Path().glob("worker-*")]) < TASKS:  # Each task must have a worker of its own.
        time.sleep(0.05)
    found = task_device.on_task_device(work) | {"worker": os.getpid()}
    yield pa.record_batch({"found": [json.dumps(found)]})


if __name__ == "__main__":
    overrides = [f"lake={Path.cwd()}/lake", f"spark.master=local[{TASKS}]"]
    overrides += ["spark.processes_per_gpu=1"]
    found = {}
    for device in ("auto", "cpu"):
        config = load_config(ROOT / "conf/gpu.yaml", [*overrides, f"device={device}"])
        with writing(Lake.upgraded(config.lake, create=True), "score", config, SILENT) as tables:
            rows = tables.spark.range(TASKS, numPartitions=TASKS).mapInArrow(task, "found string")
            found[device] = [json.loads(row.found) for row in tables.keep(rows).collect()]
        for file in Path().glob("worker-*"):
            file.unlink()
    json.dump(found, sys.stdout)
