"""The device that a Spark task computes on.

Each process that touches a GPU takes a CUDA context and a copy of the model there. So only a few
of an executor's Python workers do, and the others hand their work to those.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

import pyarrow as pa
import torch
from pyspark import SparkFiles, TaskContext
from pyspark.sql import SparkSession

from relpipe.engines.hosting import hosted
from relpipe.engines.resources import gpu_at
from relpipe.engines.spark import PROCESSES_PER_GPU
from relpipe.models.devices import CPU, best_device, described, say_once

_USABLE_MEMORY = 0.9  # of a GPU. The rest is for the CUDA contexts.


def on_task_device[Result](work: Callable[[torch.device], Result]) -> Result:
    """Call `work` with the task's device. For a GPU, `work` and its result may be pickled."""
    limit_threads()
    task = TaskContext.get()
    processes = int((task and task.getLocalProperty(PROCESSES_PER_GPU)) or 0)
    if not processes:
        return work(best_device("cpu"))
    gpu = task_gpu()
    if sys.platform != "linux" or not torch.cuda.device_count():
        return work(best_device(gpu))
    # The folder tells this executor and session from any other on the machine.
    turn = os.getpid() // torch.cuda.device_count() % processes
    host = f"{SparkFiles.getRootDirectory()} {gpu} {turn}"
    if not _is_usable(host, gpu, processes):
        return work(best_device("cpu"))
    return hosted(host, partial(_on_gpu, gpu, processes, work))


def task_gpu() -> str:
    """The GPU that Spark assigned, or else any. Counting GPUs starts no CUDA context."""
    task = TaskContext.get()
    if assigned := task.resources().get("gpu") if task else None:
        return gpu_at(assigned.addresses[0])
    return f"cuda:{os.getpid() % max(1, torch.cuda.device_count())}"


def limit_threads() -> None:
    task = TaskContext.get()
    torch.set_num_threads(task.cpus() if task else 1)


def executor_device(spark: SparkSession) -> list[str]:
    """What `described` says of the device of one task."""

    def ask(_: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"line": on_task_device(described)})

    lines = spark.range(1, numPartitions=1).mapInArrow(ask, "line string")
    return [row.line for row in lines.collect()]


@cache
def _is_usable(host: str, gpu: str, processes: int) -> bool:
    device, *fallbacks = hosted(host, partial(_on_gpu, gpu, processes, described))
    for fallback in fallbacks:
        say_once(fallback)
    return device != CPU


def _on_gpu[Result](gpu: str, processes: int, work: Callable[[torch.device], Result]) -> Result:
    device = best_device(gpu)
    if device.type == "cuda":
        torch.cuda.set_device(device)  # Or else pinned memory would start a context on GPU 0.
        torch.cuda.set_per_process_memory_fraction(_USABLE_MEMORY / processes, device)
    return work(device)
