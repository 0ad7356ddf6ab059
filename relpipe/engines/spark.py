"""A SparkSession: embedded on loopback, or on the cluster that the user names."""

import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from relpipe.config import Spark
from relpipe.engines import jars
from relpipe.engines.resources import memory_bytes, usable_cores
from relpipe.engines.shipping import ship_package
from relpipe.engines.signals import handlers_restored
from relpipe.errors import UserError
from relpipe.progress import SILENT, Progress, polling

# Spark says so at every UDF. relpipe's pass only plain columns, and are tested with pandas 3.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)

PROCESSES_PER_GPU = "spark.relpipe.processesPerGpu"
"""Spark hands each task the session's settings. This one is 0 where GPUs are turned off."""

# For the annotations of folders that may not import Spark.
Session = SparkSession
Frame = DataFrame

_QUIET = Path(__file__).with_name("log4j2.properties").as_uri()
_JVM_OPTIONS = [f"-Dlog4j2.configurationFile={_QUIET}", "-XX:+UseParallelGC"]
_AT_LAUNCH = re.compile(
    r"spark\.(master|files|archives|(jars|kerberos|submit)\b.*"
    r"|driver\.(memory|(extra|default)\w+|userClassPathFirst))"
)
_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_DELTA_CATALOG = (
    "spark.sql.catalog.spark_catalog",
    "org.apache.spark.sql.delta.catalog.DeltaCatalog",
)
_DEFAULTS = {
    _DELTA_CATALOG[0]: _DELTA_CATALOG[1],
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # It doubles the calls to the JVM.
}


@contextmanager
def spark_session(
    settings: Spark, progress: Progress = SILENT, libraries: Sequence[jars.Library] = (jars.DELTA,)
) -> Iterator[SparkSession]:
    """A session with Delta, on the caller's Spark or else on one that is stopped afterwards."""
    active = SparkSession.getActiveSession()
    if active is None:
        progress.step("Starting Spark")
    with handlers_restored():
        spark = active or _start(settings, libraries, progress)
    try:
        ship_package(spark)
        with (
            with_delta(spark, settings, progress) as session,
            polling(lambda: _report_tasks(spark, progress)),
        ):
            yield session
    finally:
        with suppress(Exception):  # After Ctrl-C there may be nothing left to stop.
            if active is None:
                spark.stop()


def parallelism(spark: SparkSession) -> int:
    """How many tasks can run at once. Spark splits a range into that many parts."""
    if not is_remote(spark):
        return spark.sparkContext.defaultParallelism
    return spark.range(1 << 16).select(F.spark_partition_id()).distinct().count()


def is_remote(spark: SparkSession) -> bool:
    """Whether it is a session of Spark Connect, which has no `sparkContext` and no JVM."""
    return ".connect." in type(spark).__module__


def lasting_session(settings: Spark, libraries: Sequence[jars.Library]) -> SparkSession:
    """The active session, or else a new one that stays on for DataFrames handed to the caller."""
    with handlers_restored():
        return SparkSession.getActiveSession() or _start(settings, libraries, SILENT)


@contextmanager
def with_delta(
    spark: SparkSession, settings: Spark, progress: Progress = SILENT
) -> Iterator[SparkSession]:
    """Delta cannot be added to a running session, so one without it gets a temporary twin."""
    if _DELTA_EXTENSION in (spark.conf.get("spark.sql.extensions", None) or ""):
        yield spark
        return
    jvm: Any = spark._jvm
    for jar in jars.load(jvm, [jars.DELTA], settings.jars or [], progress):
        if not str(spark.sparkContext.master).startswith("local"):
            spark.sparkContext._jsc.addJar(jar)
    sessions = jvm.org.apache.spark.sql.classic.SparkSession
    builder = sessions.builder().withExtensions(jvm.io.delta.sql.DeltaSparkSessionExtension())
    twin = SparkSession(spark.sparkContext, builder.create())
    for key, value in (_DEFAULTS | spark.conf.getAll | dict([_DELTA_CATALOG])).items():
        if twin.conf.isModifiable(key):
            twin.conf.set(key, value)
    twin.conf.set(
        "spark.databricks.delta.snapshotPartitions", spark.sparkContext.defaultParallelism
    )
    sessions.setActiveSession(twin._jsparkSession)
    try:
        yield twin
    finally:
        sessions.setActiveSession(spark._jsparkSession)


def moved_to(spark: SparkSession, rows: DataFrame) -> DataFrame:
    """Move a DataFrame from `with_delta`'s twin to `spark`, where the caller expects its views."""
    if rows.sparkSession is spark:
        return rows
    jvm: Any = spark._jvm
    plan = rows._jdf.queryExecution().analyzed()
    return DataFrame(
        jvm.org.apache.spark.sql.classic.Dataset.ofRows(spark._jsparkSession, plan), spark
    )


def _start(settings: Spark, libraries: Sequence[jars.Library], progress: Progress) -> SparkSession:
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
    defaults = _DEFAULTS | (_local_defaults() if is_local else {})
    for key, value in (defaults | (_s3_defaults() if jars.S3A in libraries else {})).items():
        conf.setIfMissing(key, value)
    extensions = [*conf.get("spark.sql.extensions", "").split(","), _DELTA_EXTENSION]
    conf.set("spark.sql.extensions", ",".join(filter(None, dict.fromkeys(extensions))))
    if is_local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        jvm.org.apache.spark.util.Utils.setCustomHostname("127.0.0.1")
        if is_submitted and not conf.contains("spark.log.level"):
            jvm.org.apache.spark.SparkConf().log()  # The first logger resets the level.
            jvm.org.apache.spark.util.Utils.setLogLevel(jvm.org.apache.logging.log4j.Level.ERROR)
    loaded = jars.load(jvm, libraries, settings.jars or [], progress)
    if loaded and not is_local:  # Local tasks share the driver's class path.
        conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars", ""), *loaded])))
    return SparkSession.builder.config(conf=conf).appName("relpipe").getOrCreate()


def _launch_jvm(master: str, chosen: dict[str, str]) -> None:
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    if not shutil.which(java):
        raise UserError(f"Spark needs Java 25, and {java} was not found; install a JDK")
    if master.startswith("local"):
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    launch = {
        "spark.master": master,
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": f"{max(1024, min(usable_cores() << 10, memory_bytes() >> 22))}m",
        "spark.driver.defaultJavaOptions": " ".join(_JVM_OPTIONS),
    }
    # Any user of the machine can read the JVM's arguments, so it gets only what it needs to start.
    launch |= {key: value for key, value in chosen.items() if _AT_LAUNCH.fullmatch(key)}
    # The launcher's output matters only if it fails.
    with _captured_stderr() as output:
        try:
            SparkContext._ensure_initialized(conf=SparkConf(False).setAll([*launch.items()]))
        except PySparkRuntimeError:
            output.seek(0)
            cause = " ".join(output.read(600).decode(errors="replace").split())
            raise UserError(f"Spark did not start; it needs Java 25. Java said: {cause}") from None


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
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.shuffle.partitions": str(2 * cores),
    }


def _s3_defaults() -> dict[str, str]:
    """S3A ignores the usual AWS environment variables, so pass them on."""
    source = "EnvironmentVariable" if "AWS_ACCESS_KEY_ID" in os.environ else "Default"
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    settings = {
        "aws.credentials.provider": (
            f"software.amazon.awssdk.auth.credentials.{source}CredentialsProvider"
        ),
        "endpoint": endpoint,
        "path.style.access": endpoint and "true",
        "endpoint.region": os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
    }
    return {f"spark.hadoop.fs.s3a.{key}": value for key, value in settings.items() if value}


def _report_tasks(spark: SparkSession, progress: Progress) -> None:
    with suppress(Exception):  # Ctrl-C stops the JVM under this thread.
        tracker = spark.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        if stages:
            done = sum(stage.numCompletedTasks for stage in stages)
            progress.advance(done, sum(stage.numTasks for stage in stages))
