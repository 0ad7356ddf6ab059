"""Inside infra/local-cluster.sh: the three jobs on a lake in S3, then what each engine assigns."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import s3fs
from support import DEMO, ROOT

from relpipe.errors import UserError
from relpipe.lake import locks
from relpipe.lake.query import records
from relpipe.lake.tables import Lake

CONFIG = ["-c", str(ROOT / "conf/cluster.yaml"), "train.device=cpu", "train.epochs=4"]
CONFIG += ["spark.master=spark://127.0.0.1:7077", "checker.model=none"]  # There is no network.
SMALL = {"memory": "1g", "memoryOverhead": "1g", "cores": 1}
CONFIG += [f"spark.conf.spark.executor.{key}={value}" for key, value in SMALL.items()]
CONFIG += ["spark.conf.spark.sql.adaptive.coalescePartitions.initialPartitionNum=2"]
CONFIG += ["spark.conf.spark.relpipe.smallBytes=0"]  # so that delta-spark writes, as for large data
SPARK = ["spark-submit", "--master", "spark://127.0.0.1:7077"]


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


def jobs():
    storage = s3fs.S3FileSystem()
    for file in DEMO.glob("*.*"):
        storage.put_file(str(file), f"relpipe/inputs/{file.name}")
    output = run(*SPARK, ROOT / "jobs/build_bags.py", *CONFIG)
    output += run("ray", "job", "submit", "--", sys.executable, ROOT / "jobs/train.py", *CONFIG)
    output += run(*SPARK, ROOT / "jobs/score.py", *CONFIG)
    again = run("relpipe", "score", *CONFIG)
    output += run("relpipe", "maintain", *CONFIG)

    lake, secret = Lake("s3://relpipe/lake"), os.environ["AWS_SECRET_ACCESS_KEY"]
    return {
        "runs": records(lake, "SELECT stage, status, counts FROM runs ORDER BY started_at"),
        "facts": records(lake, "SELECT head_id, relation, tail_id, in_kb FROM facts"),
        "extracted": json.loads(
            run("relpipe", "extract", "Lima is the capital of Peru.", "--json", *CONFIG)
        ),
        "started_spark_again": "Starting Spark" in again,
        "secret_leaked": secret in output
        or any(secret.encode() in lake.store.read(name) for name in lake.store.sizes("")),
    }


def leases():
    """A live holder turns a rival away, and a dead one does not."""
    lake, locks.LEASE_SECONDS = Lake("s3://relpipe/lake"), 3
    with lake.writing(), pytest.raises(UserError, match="another run is writing"), lake.writing():
        pass
    lake.store.write(".lock", b"left by a dead run")
    began = time.monotonic()
    with lake.writing() as confirm:
        waited = time.monotonic() - began
        lake.store.write(".lock", b"taken over")
        with pytest.raises(UserError, match="took over"):
            confirm()
    return {"waited_for_dead_holder": waited}


def spark_devices():
    from pyspark import TaskContext

    from relpipe.config import Spark
    from relpipe.engines import shipping
    from relpipe.engines.spark import spark_session

    def report(_):
        import relpipe
        from relpipe.engines.task_device import task_gpu

        return TaskContext.get().resources()["gpu"].addresses[0], task_gpu(), relpipe.__file__

    settings = {"spark.executor.resource.gpu.amount": "2", "spark.task.resource.gpu.amount": "1"}
    # As if the executors had another release.
    shipping._version_reader = lambda: lambda: "x" if TaskContext.get() else "other"
    with spark_session(Spark(master=SPARK[-1], conf=settings)) as spark:
        return spark.sparkContext.parallelize(range(4), 4).map(report).collect()


def ray_devices():
    from relpipe.engines.ray import ray_session

    with ray_session("127.0.0.2:6379"):
        import ray
        from ray.train.torch import TorchConfig, TorchTrainer

        from relpipe.engines.ray_gpus import worker_device
        from relpipe.training.ray_train import scaling_of

        folder = Path(os.environ["RELPIPE_CLUSTER"])

        def report():
            node, visible = ray.util.get_node_ip_address(), os.environ["CUDA_VISIBLE_DEVICES"]
            seen = [node, str(ray.get_gpu_ids()[0]), visible, worker_device()]
            (folder / f"rank-{ray.train.get_context().get_world_rank()}").write_text(
                json.dumps(seen)
            )

        TorchTrainer(
            report,
            scaling_config=scaling_of(2, use_gpu=True),
            torch_config=TorchConfig(backend="gloo"),  # NCCL would want real ones.
            run_config=ray.train.RunConfig(storage_path=str(folder)),
        ).fit()
    return [json.loads(file.read_text()) for file in folder.glob("rank-*")]


if __name__ == "__main__":
    found = leases() | {"ray": ray_devices(), "spark": spark_devices()} | jobs()
    Path(sys.argv[1]).write_text(json.dumps(found))
