"""Servers on loopback, and namespaces that keep a test's clusters off the network."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from relpipe.engines import jars

PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
SMALL = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.sql.shuffle.partitions": "2",
    "spark.databricks.delta.snapshotPartitions": "1",
}


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name, path=PATH)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def run(*command, cwd, **variables):
    env = os.environ | {"PATH": PATH} | variables
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-5000:]
    return done


def confined(*read_only):
    """The start of a command that has only loopback, and whose processes all end with it."""
    mounts = [f"mount --bind -o ro {shlex.quote(str(f))} {shlex.quote(str(f))}" for f in read_only]
    script = "\n".join(["ip link set lo up", "mount -t tmpfs own /dev/shm", *mounts, '"$@"'])
    spaces = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    return ["unshare", *spaces, "sh", "-ec", script, "sh"]


def can_confine():
    is_able = shutil.which("unshare") and not subprocess.call(confined(), stderr=subprocess.DEVNULL)
    return pytest.mark.skipif(
        not is_able, reason="needs iproute2, and the right to make namespaces"
    )


def delta_jars():
    return ",".join(map(str, jars.fetch(jars.DELTA, jars.Progress())))


@contextmanager
def connect_server(folder, settings):
    """Yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    binding = {"address": "127.0.0.1", "port": port}
    settings = SMALL | settings | {f"spark.connect.grpc.binding.{k}": v for k, v in binding.items()}
    command = ["spark-submit", "--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    command += [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
    env = os.environ | {"PATH": PATH, "PYSPARK_PYTHON": sys.executable}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        while not listens(port):
            assert server.poll() is None, (folder / "server.log").read_text()[-3000:]
            time.sleep(0.3)
        yield f"sc://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
