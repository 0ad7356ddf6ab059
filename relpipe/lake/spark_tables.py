"""The tables through Spark, which reads and writes their Parquet files within a transaction.

delta-rs keeps the logs. A commit then takes milliseconds, and the session needs no Delta JARs.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from relpipe.lake.schemas import table_schema
from relpipe.lake.tables import DataFile, Lake
from relpipe.lake.transaction import Transaction

_ROWS_PER_FILE = 1_000_000
_SELDOM_REPEATED = (
    *("text", "sentence_id", "digest", "shuffle_key", "title", "url"),
    *("sentences.list.element.text", "sentences.list.element.sentence_id"),
)
_WRITE_OPTIONS = {
    "maxRecordsPerFile": str(_ROWS_PER_FILE),
    # A dictionary of values that hardly repeat is built, and then thrown away.
    **{f"parquet.enable.dictionary#{column}": "false" for column in _SELDOM_REPEATED},
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
}


def spark_schema(table: str) -> StructType:
    return StructType.fromJson(table_schema(table).struct)


def arrow_schema(table: str) -> pa.Schema:
    return to_arrow_schema(spark_schema(table))


def spark_uri(uri: str) -> str:
    return uri.replace("s3://", "s3a://", 1) if "://" in uri else f"file://{uri}"


def _literal(uri: str) -> str:
    """Spark reads a path as a glob."""
    return re.sub(r"[\\{}\[\]*?]", r"\\\g<0>", spark_uri(uri))


def read_parquet(spark: SparkSession, uris: Sequence[str], schema: StructType | str) -> DataFrame:
    """With the name of each row's file in `file_name`."""
    rows = spark.read.schema(schema).parquet(*map(_literal, uris))
    return rows.withColumn("file_name", F.col("_metadata.file_name") if uris else F.lit(""))


def read_files(spark: SparkSession, lake: Lake, table: str, files: Sequence[DataFile]) -> DataFrame:
    by, uris = table_schema(table).partition_by, defaultdict(list)
    for file in files:
        uris[file.partition].append(lake.store.uri(f"{table}/{file.path}"))
    parts = (
        read_parquet(spark, some, spark_schema(table)).withColumns(dict.fromkeys(by, F.lit(value)))
        for value, some in (uris or {"": []}).items()
    )
    return reduce(DataFrame.union, parts)


def conformed(rows: DataFrame, table: str) -> DataFrame:
    """The table's columns. One that `rows` lacks is null."""
    present = set(rows.columns)
    return rows.selectExpr(
        [
            f"CAST({f'`{name}`' if name in present else 'NULL'} AS {kind.simpleString()}) `{name}`"
            for name, kind in ((column.name, column.dataType) for column in spark_schema(table))
        ]
    )


class SparkTables:
    """Spark starts only when something needs it, so a run with nothing to do takes a moment."""

    def __init__(self, changes: Transaction, start: Callable[[], SparkSession]) -> None:
        self.changes, self._start = changes, start
        self.run, self.lake, self.memory = changes.run, changes.lake, changes.memory

    @cached_property
    def spark(self) -> SparkSession:
        return self._start()

    @contextmanager
    def step(self, title: str) -> Iterator[SparkSession]:
        spark = self.spark
        with self.run.step(title):
            yield spark

    def read(self, table: str, partition: str | None = None) -> DataFrame:
        return self.read_files(table, self.changes.files(table, partition)).drop("file_name")

    def read_files(self, table: str, files: Sequence[DataFile]) -> DataFrame:
        return read_files(self.spark, self.lake, table, files)

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute them now, into files that last until the commit.

        Unlike `cache`, this outlives an executor, cuts the plan short, and tells Spark their size.
        """
        folder = self.lake.store.uri(self.changes.scratch_folder())
        rows.write.options(**_WRITE_OPTIONS).parquet(spark_uri(folder))
        return self.spark.read.schema(rows.schema).parquet(_literal(folder))

    def replace(
        self, table: str, rows: DataFrame, partition: str | None = None, /, **notes: str
    ) -> int:
        """Replace the table or one partition, unless it has these very rows and `notes`.

        Gives the checksum of the rows.
        """
        added, checksum = self.write(table, rows)
        if self.is_new(table, partition, [checksum, notes], added):
            self.changes.change(table, added, self.changes.files(table, partition), **notes)
        return checksum

    def small_rows(self, table: str) -> list[dict[str, Any]]:
        """All of a table that fits in memory, without Spark."""
        empty = dict.fromkeys(table_schema(table).columns)  # for the files of older releases
        files = (self.lake.parquet(table, file) for file in self.changes.files(table))
        return [empty | row for file in files for row in file.read().to_pylist()]

    def replace_small(self, table: str, rows: list[dict[str, Any]]) -> None:
        """Without Spark, and unless the table has these very rows."""
        new = pa.Table.from_pylist(rows, arrow_schema(table))
        if new.to_pylist() != self.small_rows(table):
            self.changes.change(table, self.write_arrow(table, new), self.changes.files(table))

    def write_arrow(self, table: str, rows: pa.Table) -> list[DataFile]:
        """As `write` does, without Spark, for a table that has no partitions."""
        if not len(rows):
            return []
        self.memory.get("contents", {}).pop(f"{table}/", None)
        content, schema = io.BytesIO(), arrow_schema(table)
        pq.write_table(rows.select(schema.names).cast(schema), content)
        path = f"{self.changes.new_folder()}/part-0.parquet"
        self.lake.store.write(f"{table}/{path}", content.getvalue())
        return [DataFile(path, content.tell(), len(rows), None)]

    def is_new(
        self, table: str, partition: str | None, content: object, added: Sequence[DataFile]
    ) -> bool:
        """Note what the table is to hold. If it already does, delete the files written for it."""
        known, key = self.memory.setdefault("contents", {}), f"{table}/{partition or ''}"
        is_same, known[key] = known.get(key) == content, content
        for folder in {"/".join(file.path.split("/")[:2]) for file in added} if is_same else ():
            self.lake.store.remove(f"{table}/{folder}")
        return not is_same

    def rewrite(self, table: str, rows: DataFrame, files: Sequence[DataFile] = ()) -> None:
        """Add `rows` in place of `files`."""
        added, _ = self.write(table, rows)
        for file in (*added, *files):
            self.memory.get("contents", {}).pop(f"{table}/{file.partition or ''}", None)
        self.changes.change(table, added, files)

    def write(self, table: str, rows: DataFrame) -> tuple[list[DataFile], int]:
        """Files that are not yet part of the table, and a checksum of their rows."""
        rows, folder, seen = conformed(rows, table), self.changes.new_folder(), Observation()
        nulls = [f"isnull(`{name}`)" for name in rows.columns]  # The hash would skip those.
        checksum = F.expr(f"sum(CAST(xxhash64(*, {', '.join(nulls)}) AS decimal(38, 0)))")
        writer = rows.observe(seen, checksum.alias("sum")).write.options(**_WRITE_OPTIONS)
        location = spark_uri(self.lake.store.uri(f"{table}/{folder}"))
        writer.partitionBy(table_schema(table).partition_by).parquet(location)

        def described(name: str, size: int) -> DataFile:
            partition = name.partition("=")[2].partition("/")[0] or None
            file = DataFile(f"{folder}/{name}", size, 0, partition)
            if name.endswith(".parquet"):
                file = file._replace(rows=self.lake.parquet(table, file).metadata.num_rows)
            if not file.rows:  # An empty file, or one of Hadoop's checksums.
                self.lake.store.remove(f"{table}/{file.path}")
            return file

        sizes = self.lake.store.sizes(f"{table}/{folder}")
        with ThreadPoolExecutor(16) as pool:
            files = [file for file in pool.map(described, sizes, sizes.values()) if file.rows]
        return sorted(files), int(seen.get["sum"]) if files else 0
