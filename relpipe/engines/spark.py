"""A SparkSession with Delta: embedded on loopback, or on the cluster that the user names."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pyspark import SparkConf, SparkContext, SparkFiles
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from relpipe.config import Spark
from relpipe.engines.delta_jars import load_delta
from relpipe.engines.resources import memory_bytes, usable_cores
from relpipe.engines.signals import handlers_restored
from relpipe.errors import UserError
from relpipe.progress import SILENT, Progress, polling

_QUIET = Path(__file__).with_name("log4j2.properties").as_uri()
_JVM_OPTIONS = [f"-Dlog4j2.configurationFile={_QUIET}", "-XX:+UseParallelGC"]
_DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
_DEFAULTS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}


@contextmanager
def spark_session(settings: Spark, progress: Progress = SILENT) -> Iterator[SparkSession]:
    """The caller's active session, or else a new one that is stopped on the way out."""
    active = SparkSession.getActiveSession()
    if active is None:
        progress.step("Starting Spark")
    with handlers_restored():
        spark = active or _start(settings, progress)
    try:
        with polling(lambda: _report_tasks(spark, progress)):
            yield spark
    finally:
        if active is None:
            _stop(spark)


def _start(settings: Spark, progress: Progress) -> SparkSession:
    chosen = {key: str(value) for key, value in settings.conf.items()}
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ  # Then spark-submit has started a JVM.
    if not is_submitted:
        _launch_jvm(settings.master or "local[*]", chosen)
    SparkContext._ensure_initialized()
    jvm: Any = SparkContext._jvm
    conf = SparkConf().setAll(list(chosen.items()))
    if settings.master and conf.get("spark.master", "local[*]") == "local[*]":
        conf.setMaster(settings.master)
    is_local = conf.get("spark.master", "local").startswith("local")
    for key, value in (_DELTA | _DEFAULTS | (_local_defaults() if is_local else {})).items():
        conf.setIfMissing(key, value)
    if is_local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        jvm.org.apache.spark.util.Utils.setCustomHostname("127.0.0.1")
        if is_submitted and not conf.contains("spark.log.level"):
            jvm.org.apache.spark.SparkConf().log()  # The first logger resets the level.
            jvm.org.apache.spark.util.Utils.setLogLevel(jvm.org.apache.logging.log4j.Level.ERROR)
    jars = load_delta(jvm, settings.jars, progress)
    conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars", ""), *jars])))
    return SparkSession.builder.config(conf=conf).appName("relpipe").getOrCreate()


def _launch_jvm(master: str, chosen: dict[str, str]) -> None:
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    if not shutil.which(java):
        raise UserError(f"Spark needs Java 17 or 21, and {java} was not found; install a JDK")
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    launch = {
        "spark.master": master,
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": f"{max(1024, min(usable_cores() << 10, memory_bytes() >> 22))}m",
        "spark.driver.defaultJavaOptions": " ".join(_JVM_OPTIONS),
    }
    # The launcher's greetings are noise, unless it fails.
    with _captured_stderr() as output:
        try:
            SparkContext._ensure_initialized(
                conf=SparkConf(False).setAll([*(launch | chosen).items()])
            )
        except PySparkRuntimeError:
            output.seek(0)
            cause = " ".join(output.read(600).decode(errors="replace").split())
            raise UserError(
                f"Spark did not start; it needs Java 17 or 21. Java said: {cause}"
            ) from None


@contextmanager
def _captured_stderr() -> Iterator[IO[bytes]]:
    """A file that takes the standard error of the processes started meanwhile."""
    original = os.dup(2)
    with tempfile.TemporaryFile() as output:
        os.dup2(output.fileno(), 2)
        try:
            yield output
        finally:
            os.dup2(original, 2)
            os.close(original)


def _local_defaults() -> dict[str, str]:
    cores = usable_cores()
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.maxResultSize": "0",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(2 * cores),
        "spark.databricks.delta.snapshotPartitions": "1",
    }


def _report_tasks(spark: SparkSession, progress: Progress) -> None:
    with suppress(Exception):  # Ctrl-C stops the JVM under this thread.
        tracker = spark.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        if stages:
            done = sum(stage.numCompletedTasks for stage in stages)
            progress.advance(done, sum(stage.numTasks for stage in stages))


def _stop(spark: SparkSession) -> None:
    with suppress(Exception):  # After Ctrl-C there may be nothing left to stop.
        spark.stop()


class Shipped:
    """A file that Spark copies once to each executor. Files of one name must have one content."""

    def __init__(self, spark: SparkSession, file: Path) -> None:
        self.name = file.name
        if not Path(self.local_path()).exists():
            spark.sparkContext.addFile(file.as_uri())

    def local_path(self) -> str:
        return SparkFiles.get(self.name)
