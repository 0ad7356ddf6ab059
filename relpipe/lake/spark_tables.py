"""Reading and writing the tables from Spark, during one run.

delta-spark takes seconds to open a table or commit to it, however small. So it handles bulk data,
and delta-rs writes the results of a run that has met only small data so far.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from relpipe.config import Config
from relpipe.engines import jars
from relpipe.engines.spark import PROCESSES_PER_GPU, configured, spark_session, spark_settings
from relpipe.lake.commits import tag
from relpipe.lake.locks import Confirm
from relpipe.lake.runs import Run, recorded_run, refusal_recorded
from relpipe.lake.schemas import arrow_schema, table_schema
from relpipe.lake.store import fingerprint
from relpipe.lake.tables import DataFile, Lake
from relpipe.lake.writer import SCRATCH, Writer, partition_filter
from relpipe.progress import Progress

_SELDOM_REPEATED = (
    *("text", "sentence_id", "digest", "shuffle_key", "title", "url"),
    *("sentences.list.element.text", "sentences.list.element.sentence_id"),
)
SMALL_BYTES = "spark.relpipe.smallBytes"
_FEW_FILES = 32
_MERGE = """MERGE INTO delta.`{stored}` AS stored USING {{source}} AS source ON {match}
WHEN MATCHED AND is_gone THEN DELETE
WHEN MATCHED THEN UPDATE SET *
WHEN NOT MATCHED AND is_gone IS NULL THEN INSERT *"""
_WHILE_WRITING = {
    "spark.sql.files.maxRecordsPerFile": "1000000",
    # By default, one task would write a whole corpus.
    "spark.databricks.delta.merge.repartitionBeforeWrite.enabled": "false",
    # Parquet would build a dictionary of these columns, and then throw it away.
    **{f"parquet.enable.dictionary#{column}": "false" for column in _SELDOM_REPEATED},
}


def spark_schema(table: str) -> StructType:
    return StructType.fromJson(table_schema(table).struct)


def spark_uri(uri: str) -> str:
    return uri.replace("s3://", "s3a://", 1) if "://" in uri else f"file://{uri}"


def read_parquet(spark: SparkSession, uris: Sequence[str], schema: StructType | str) -> DataFrame:
    literal = (re.sub(r"[\\{}\[\]*?]", r"\\\g<0>", spark_uri(uri)) for uri in uris)  # not globs
    return spark.read.schema(schema).parquet(*literal)


def read_table(spark: SparkSession, lake: Lake, table: str) -> DataFrame:
    """The version that `lake` shows now, whatever is committed later."""
    reader = spark.read.format("delta").option("versionAsOf", lake.version(table))
    return reader.load(spark_uri(lake.path(table)))


def conformed(rows: DataFrame, table: str) -> DataFrame:
    """Select the table's columns. One that `rows` lacks is null."""
    present = set(rows.columns)
    return rows.selectExpr(
        [
            f"CAST({f'`{name}`' if name in present else 'NULL'} AS {kind.simpleString()}) `{name}`"
            for name, kind in ((column.name, column.dataType) for column in spark_schema(table))
        ]
    )


class SparkTables(Writer):
    """Spark starts only when something needs it, so a run with nothing to do takes a moment."""

    def __init__(self, run: Run, confirm: Confirm, config: Config, full: bool) -> None:
        super().__init__(run, confirm, full)
        self.engines, self._config, self._folders = ExitStack(), config, count()
        self._has_bulk = False

    @cached_property
    def spark(self) -> SparkSession:
        settings, libraries = spark_settings(self._config), jars.needed_for(self.lake.root)
        spark = self.engines.enter_context(spark_session(settings, self.run.progress, libraries))
        processes = 0 if self._config.device == "cpu" else settings.processes_per_gpu
        self.engines.enter_context(configured(spark, {PROCESSES_PER_GPU: str(processes)}))
        return spark

    def note_device(self) -> None:
        """Print and record what executors compute on, once. Call it before a model runs there."""
        from relpipe.engines.task_device import executor_device  # Torch is slow to import.

        if "device" not in self.run.counts:
            self.run.note_device(executor_device(self.spark))

    @contextmanager
    def timed(self, title: str) -> Iterator[SparkSession]:
        spark = self.spark
        with self.run.step(title):
            yield spark

    def read(self, table: str, partition: str | None = None) -> DataFrame:
        self.run.versions_read.setdefault(table, self.state.tables[table].version)
        files = self.lake.files(table, partition=partition)
        if len(files) <= _FEW_FILES and self._is_small(file.size for file in files):
            return self._copied(table, files)
        self._has_bulk = True
        rows = read_table(self.spark, self.lake, table)
        return rows.filter(partition_filter(table, partition)) if partition else rows

    def _is_small(self, sizes: Iterable[int]) -> bool:
        return sum(sizes) <= int(self.spark.conf.get(SMALL_BYTES, None) or 4 << 20)

    def _copied(self, table: str, files: list[DataFile]) -> DataFrame:
        """Read a small table from a copy, as a table's own folder is not a Parquet data set."""
        store, definition = self.lake.store, table_schema(table)
        folder = f"{SCRATCH}/{self.run.run_id}/{fingerprint(table, files)}"
        if not store.exists(folder):
            for number, file in enumerate(files):
                partition = "".join(f"{by}={file.partition}/" for by in definition.partition_by)
                with store.open(f"{table}/{file.path}") as content:
                    store.write(f"{folder}/{partition}{number}.parquet", content.read())
        rows = read_parquet(self.spark, [store.uri(folder)] if files else [], spark_schema(table))
        return rows.select(definition.columns) if files else rows.limit(0)

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute the rows now, into files that last until the run ends.

        Unlike `cache`, this outlives an executor, cuts the plan short, and tells Spark their size.
        """
        store, folder = self.lake.store, f"{SCRATCH}/{self.run.run_id}/{next(self._folders)}"
        with configured(self.spark, _WHILE_WRITING):
            rows.write.parquet(spark_uri(store.uri(folder)))
        self._has_bulk = self._has_bulk or not self._is_small(store.sizes(folder).values())
        return read_parquet(self.spark, [store.uri(folder)], rows.schema)

    def replace(self, table: str, rows: DataFrame, partition: str | None = None) -> None:
        """Overwrite the table, or one partition of it."""
        checksum = self._write(table, rows, "overwrite", partition)
        self.state.tables[table].contents[partition or ""] = str(checksum)

    def append(self, table: str, rows: DataFrame, partition: str | None = None) -> None:
        self._write(table, rows, "append", partition)

    def _write(self, table: str, rows: DataFrame, mode: str, partition: str | None) -> int:
        """Return a checksum of the rows."""
        rows, seen = conformed(rows, table), Observation()
        nulls = [f"isnull(`{name}`)" for name in rows.columns]  # The hash skips null values.
        hashed = F.expr(f"xxhash64(*, {', '.join(nulls)})")
        if not self._has_bulk:
            held = rows.withColumn("hash", hashed).toArrow()
            # delta-rs keeps the order of rows only within a chunk.
            whole = held.select(rows.columns).cast(arrow_schema(table)).combine_chunks()
            self.write_arrow(table, whole, mode, partition)
            return sum(held["hash"].to_pylist())
        rows = rows.observe(seen, F.sum(hashed.cast("decimal(38, 0)")).alias("sum"))
        writer = rows.write.format("delta").mode(mode).option("partitionOverwriteMode", "static")
        if partition and mode == "overwrite":
            writer = writer.option("replaceWhere", partition_filter(table, partition))
        with self._committing(table) as location:
            writer.save(location)
        self.committed(table, partition)
        # Spark observes nothing of a query that it knows to be empty.
        return int(seen.get["sum"]) if mode == "overwrite" and self.count(table, partition) else 0

    def exchange(
        self, table: str, partition: str, key: str, old: DataFrame, new: DataFrame
    ) -> None:
        """Swap the `old` rows for the `new` in one commit, which rewrites only their files."""
        if not self._has_bulk:
            kept = self.read(table, partition).join(old, key, "anti")
            self.replace(table, kept.unionByName(conformed(new, table)), partition)
            return
        gone = old.select(key).join(new, key, "anti").withColumn("is_gone", F.lit(True))
        source = conformed(new, table).unionByName(gone, allowMissingColumns=True)
        match = f"stored.{partition_filter(table, partition)} AND stored.{key} = source.{key}"
        # As SQL, because DeltaTable.merge needs a plugin on a Spark Connect server.
        with self._committing(table) as location:
            stored = location.translate({ord(mark): 2 * mark for mark in "`{}"})
            self.spark.sql(_MERGE.format(stored=stored, match=match), source=source)
        self.committed(table, partition)

    @contextmanager
    def _committing(self, table: str) -> Iterator[str]:
        self.confirm()
        tagging = {
            "spark.databricks.delta.commitInfo.userMetadata": tag(self.run.run_id),
            "spark.databricks.delta.schema.autoMerge.enabled": "false",
        }
        with configured(self.spark, _WHILE_WRITING | tagging):
            yield spark_uri(self.lake.path(table))


@contextmanager
def writing(
    lake: Lake, stage: str, config: Config, progress: Progress, full: bool = False
) -> Iterator[SparkTables]:
    """Lock the lake and record a run. If the body raises, its changes to the tables are undone."""
    with ExitStack() as stack:
        with refusal_recorded(stage, config):
            confirm = stack.enter_context(lake.writing())
        run = stack.enter_context(recorded_run(lake, stage, config, progress))
        tables = SparkTables(run, confirm, config, full)
        with tables.all_or_nothing(), tables.engines:
            yield tables
