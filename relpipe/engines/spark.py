"""A SparkSession: embedded on loopback, or on the cluster that the user names."""

import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import AnalysisException, ParseException, PySparkException, PySparkRuntimeError
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from relpipe import s3
from relpipe.config import Config, Spark
from relpipe.engines import jars
from relpipe.engines.connect import connect, is_remote, server_of, tasks_reported
from relpipe.engines.resources import memory_bytes, usable_cores
from relpipe.engines.shipping import ship_package
from relpipe.engines.signals import handlers_restored
from relpipe.errors import UserError
from relpipe.formats.files import is_table
from relpipe.progress import SILENT, Progress, polling

# Spark says so at every UDF. relpipe's pass only plain columns, and are tested with pandas 3.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)

PROCESSES_PER_GPU = "spark.relpipe.processesPerGpu"
"""Spark hands each task the session's settings. This one is 0 where GPUs are turned off."""

# For the annotations of folders that may not import Spark.
Session = SparkSession
Frame = DataFrame

_QUIET = Path(__file__).with_name("log4j2.properties").as_uri()
_JVM_OPTIONS = [
    f"-Dlog4j2.configurationFile={_QUIET}",
    "-XX:+UseParallelGC",
    # Thirty times Java's own, with which a job of minutes spends a third of its time compiling.
    "-XX:Tier4InvocationThreshold=150000",
    "-XX:Tier4MinInvocationThreshold=18000",
    "-XX:Tier4CompileThreshold=450000",
    "-XX:Tier4BackEdgeThreshold=1200000",
]
_AT_LAUNCH = re.compile(
    r"spark\.(master|files|archives|(jars|kerberos|submit)\b.*"
    r"|driver\.(memory|(extra|default)\w+|userClassPathFirst))"
)
_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_DELTA_CATALOG = (
    "spark.sql.catalog.spark_catalog",
    "org.apache.spark.sql.delta.catalog.DeltaCatalog",
)
# Whatever the caller's session has, a run needs these.
_RELIED_ON = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
}
_DEFAULTS = {
    **_RELIED_ON,
    _DELTA_CATALOG[0]: _DELTA_CATALOG[1],
    "spark.databricks.delta.snapshotPartitions": "2",  # Delta's 50 are for millions of files.
    "spark.sql.codegen.cache.maxEntries": "1000",
    "spark.python.sql.dataFrameDebugging.enabled": "false",  # It doubles the calls to the JVM.
}


@contextmanager
def spark_session(
    settings: Spark, progress: Progress = SILENT, libraries: Sequence[jars.Library] = (jars.DELTA,)
) -> Iterator[SparkSession]:
    """A session with Delta, on the caller's Spark or else on one that is stopped afterwards."""
    is_own = SparkSession.getActiveSession() is None
    spark = lasting_session(settings, libraries, progress)
    try:
        with (
            with_delta(spark, settings, libraries, progress) as session,
            configured(session, _RELIED_ON),
            _tasks_reported(spark, progress),
        ):
            ship_package(session)
            yield session
    finally:
        if is_own:
            with suppress(Exception):  # After Ctrl-C there may be nothing left to stop.
                spark.stop()
            os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)


def lasting_session(
    settings: Spark, libraries: Sequence[jars.Library], progress: Progress = SILENT
) -> SparkSession:
    """The active session, or else a new one that stays on for DataFrames handed to the caller."""
    if active := SparkSession.getActiveSession():
        return active
    server = server_of(settings)
    progress.step("Connecting to Spark" if server else "Starting Spark")
    with handlers_restored():
        return connect(server, settings) if server else _start(settings, libraries, progress)


def parallelism(spark: SparkSession) -> int:
    """How many tasks can run at once. Spark splits a range into that many parts."""
    if not is_remote(spark):
        return spark.sparkContext.defaultParallelism
    return spark.range(1 << 16).select(F.spark_partition_id()).distinct().count()


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """The session may be the caller's, so its own settings are put back."""
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    except BaseException:
        with suppress(Exception):  # Spark may be gone, and the first error is the one to show.
            _put_back(spark, before)
        raise
    _put_back(spark, before)


def _put_back(spark: SparkSession, before: Mapping[str, str | None]) -> None:
    for key, value in before.items():
        spark.conf.unset(key)
        # Spark Connect gives a key's default as if it had been set.
        if value is not None and spark.conf.get(key, None) != value:
            spark.conf.set(key, value)


def spark_settings(config: Config) -> Spark:
    """The config's `spark`, with what its other sections ask of Spark."""
    settings = without_gpus(config.spark) if config.device == "cpu" else config.spark
    return with_catalog(settings) if any(map(is_table, config.input_paths())) else settings


def with_catalog(settings: Spark) -> Spark:
    """Use the metastore that `spark-sql` would, and not one in memory."""
    conf = {"spark.sql.catalogImplementation": "hive"} | settings.conf
    return settings.model_copy(update={"conf": conf})


def without_gpus(settings: Spark) -> Spark:
    """Ask Spark for no GPU. A task that asks for one waits until it gets it."""
    conf = {key: value for key, value in settings.conf.items() if ".resource.gpu." not in key}
    if conf != settings.conf:  # Spark's own defaults may name a vendor, which needs an amount.
        conf["spark.executor.resource.gpu.amount"] = "0"
    return settings.model_copy(update={"conf": conf})


@contextmanager
def with_delta(
    spark: SparkSession,
    settings: Spark,
    libraries: Sequence[jars.Library],
    progress: Progress = SILENT,
) -> Iterator[SparkSession]:
    """Delta cannot be added to a running session, so one without it gets a temporary twin."""
    has_delta = _has_delta(spark)
    if not is_remote(spark):
        lacking = [each for each in libraries if not (has_delta and each is jars.DELTA)]
        _add_to_running(spark, lacking, settings, progress)
    if has_delta:
        yield spark
        return
    if is_remote(spark):
        raise UserError(
            "the Spark Connect server has no Delta; start it with Delta's JARs, "
            f"spark.sql.extensions={_DELTA_EXTENSION} and {'='.join(_DELTA_CATALOG)}"
        )
    jvm: Any = spark._jvm
    sessions = jvm.org.apache.spark.sql.classic.SparkSession
    builder = sessions.builder().withExtensions(jvm.io.delta.sql.DeltaSparkSessionExtension())
    twin = SparkSession(spark.sparkContext, builder.create())
    # `isModifiable` would leave out what Spark does not know, such as catalogs and storage keys.
    inherited = twin.conf.getAll
    for key, value in (_DEFAULTS | spark.conf.getAll | dict([_DELTA_CATALOG])).items():
        if inherited.get(key) != value:
            with suppress(AnalysisException):  # Some are fixed once Spark has started.
                twin.conf.set(key, value)
    sessions.setActiveSession(twin._jsparkSession)
    try:
        yield twin
    finally:
        sessions.setActiveSession(spark._jsparkSession)


def _has_delta(spark: SparkSession) -> bool:
    """A managed Spark may have Delta built in, and then only its parser shows that."""
    if _DELTA_EXTENSION in (spark.conf.get("spark.sql.extensions", None) or ""):
        return True
    logger = PySparkLogger.getLogger("SQLQueryContextLogger")
    was_off, logger.disabled = logger.disabled, True
    try:
        spark.sql("DESCRIBE HISTORY delta.`file:/relpipe-no-table` LIMIT 1")
    except PySparkException as error:
        return not isinstance(error, ParseException)
    finally:
        logger.disabled = was_off
    return True


def _add_to_running(
    spark: SparkSession, libraries: Sequence[jars.Library], settings: Spark, progress: Progress
) -> None:
    """A session that has the S3 connector has its own settings for it too, which stay."""
    context: Any = spark.sparkContext
    lacks_s3 = jars.S3A in libraries and not jars.has(context._jvm, jars.S3A)
    if not (lacks_s3 or jars.DELTA in libraries):
        return
    for jar in jars.load(context._jvm, libraries, settings.jars or [], progress):
        if not str(context.master).startswith("local"):
            context._jsc.addJar(jar)
    if lacks_s3:
        _point_at_s3(spark)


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
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ  # Then spark-submit has started a JVM.
    if not is_submitted:
        _launch_jvm(settings.master or "local[*]", _chosen(settings))
    SparkContext._ensure_initialized()
    jvm: Any = SparkContext._jvm
    conf = SparkConf()
    master = _chosen(settings).get("spark.master") or conf.get("spark.master", "local[*]")
    master = settings.master or master if master == "local[*]" else master
    is_local = master.startswith("local")  # Local mode assigns no GPUs.
    conf.setAll([*_chosen(without_gpus(settings) if is_local else settings).items()])
    conf.setMaster(master)
    for key, value in (_DEFAULTS | (_local_defaults() if is_local else {})).items():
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
    spark = SparkSession.builder.config(conf=conf).appName("relpipe").getOrCreate()
    if jars.S3A in libraries:
        _point_at_s3(spark)
    return spark


def _chosen(settings: Spark) -> dict[str, str]:
    return {key: str(value) for key, value in settings.conf.items()}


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


def _point_at_s3(spark: SparkSession) -> None:
    """S3A ignores the usual AWS settings. The user's own, as in core-site.xml, come first."""
    hadoop: Any = spark.sparkContext._jsc.hadoopConfiguration()
    for key, value in s3.hadoop_settings().items():
        if [*(hadoop.getPropertySources(key) or ())] in ([], ["core-default.xml"]):
            hadoop.set(key, value)


def _tasks_reported(spark: SparkSession, progress: Progress) -> AbstractContextManager[None]:
    if is_remote(spark):
        return tasks_reported(spark, progress)
    return polling(lambda: _report_tasks(spark, progress))


def _report_tasks(spark: SparkSession, progress: Progress) -> None:
    with suppress(Exception):  # Ctrl-C stops the JVM under this thread.
        tracker = spark.sparkContext.statusTracker()
        stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
        if stages:
            done = sum(stage.numCompletedTasks for stage in stages)
            progress.advance(done, sum(stage.numTasks for stage in stages))
