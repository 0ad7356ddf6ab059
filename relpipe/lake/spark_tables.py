"""Reading and writing the tables with delta-spark, during one run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count

from delta.tables import DeltaTable
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from relpipe.config import Config
from relpipe.engines import jars
from relpipe.engines.spark import spark_session
from relpipe.lake.commits import tag
from relpipe.lake.locks import Confirm
from relpipe.lake.runs import Run, recorded_run, refusal_recorded
from relpipe.lake.schemas import table_schema
from relpipe.lake.tables import Lake
from relpipe.lake.writer import SCRATCH, Writer, partition_filter
from relpipe.progress import Progress

_SELDOM_REPEATED = (
    *("text", "sentence_id", "digest", "shuffle_key", "title", "url"),
    *("sentences.list.element.text", "sentences.list.element.sentence_id"),
)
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
        self.engines, self._settings, self._folders = ExitStack(), config.spark, count()

    @cached_property
    def spark(self) -> SparkSession:
        libraries = jars.needed_for(self.lake.root)
        return self.engines.enter_context(
            spark_session(self._settings, self.run.progress, libraries)
        )

    @contextmanager
    def timed(self, title: str) -> Iterator[SparkSession]:
        spark = self.spark
        with self.run.step(title):
            yield spark

    def read(self, table: str, partition: str | None = None) -> DataFrame:
        self.run.versions_read.setdefault(table, self.state.tables[table].version)
        if not self.count(table, partition):  # Opening a Delta table takes Spark a second.
            return read_parquet(self.spark, [], spark_schema(table)).limit(0)
        rows = read_table(self.spark, self.lake, table)
        return rows.filter(partition_filter(table, partition)) if partition else rows

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute the rows now, into files that last until the run ends.

        Unlike `cache`, this outlives an executor, cuts the plan short, and tells Spark their size.
        """
        folder = self.lake.store.uri(f"{SCRATCH}/{self.run.run_id}/{next(self._folders)}")
        with _configured(self.spark, _WHILE_WRITING):
            rows.write.parquet(spark_uri(folder))
        return read_parquet(self.spark, [folder], rows.schema)

    def replace(self, table: str, rows: DataFrame, partition: str | None = None) -> None:
        """Overwrite the table, or one partition of it."""
        rows, seen = conformed(rows, table), Observation()
        nulls = [f"isnull(`{name}`)" for name in rows.columns]  # The hash skips null values.
        checksum = F.expr(f"sum(CAST(xxhash64(*, {', '.join(nulls)}) AS decimal(38, 0)))")
        writer = rows.observe(seen, checksum.alias("sum")).write.format("delta").mode("overwrite")
        writer = writer.option("partitionOverwriteMode", "static")
        if partition:
            writer = writer.option("replaceWhere", partition_filter(table, partition))
        with self._committing(table) as location:
            writer.save(location)
        self.committed(table, partition)
        total = seen.get["sum"] if self.count(table, partition) else 0
        self.state.tables[table].contents[partition or ""] = str(total)

    def append(self, table: str, rows: DataFrame, partition: str | None = None) -> None:
        with self._committing(table) as location:
            conformed(rows, table).write.format("delta").mode("append").save(location)
        self.committed(table, partition)

    def exchange(
        self, table: str, partition: str, key: str, old: DataFrame, new: DataFrame
    ) -> None:
        """Swap the `old` rows for the `new` in one commit, which rewrites only their files."""
        gone = old.select(key).join(new, key, "anti").withColumn("is_gone", F.lit(True))
        source = conformed(new, table).unionByName(gone, allowMissingColumns=True)
        match = f"stored.{partition_filter(table, partition)} AND stored.{key} = source.{key}"
        with self._committing(table) as location:
            merge = DeltaTable.forPath(self.spark, location).alias("stored")
            builder = merge.merge(source.alias("source"), match).whenMatchedDelete("is_gone")
            builder.whenMatchedUpdateAll().whenNotMatchedInsertAll("is_gone IS NULL").execute()
        self.committed(table, partition)

    @contextmanager
    def _committing(self, table: str) -> Iterator[str]:
        self.confirm()
        tagging = {
            "spark.databricks.delta.commitInfo.userMetadata": tag(self.run.run_id),
            "spark.databricks.delta.schema.autoMerge.enabled": "false",
        }
        with _configured(self.spark, _WHILE_WRITING | tagging):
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


@contextmanager
def _configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """The session may be the caller's, so its own settings are put back."""
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, earlier in before.items():
            spark.conf.unset(key) if earlier is None else spark.conf.set(key, earlier)
