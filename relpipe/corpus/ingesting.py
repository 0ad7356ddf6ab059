"""Reading input files on executors, and accounting for every record in them.

An input is a DataFrame of the rows that `formats.batches` defines.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from relpipe.corpus.catalog import read_catalog_table
from relpipe.engines.spark import parallelism
from relpipe.errors import UserError
from relpipe.formats.batches import BAD, EXPECTED, FATAL, SCHEMAS, read_batches, refuse_unusable
from relpipe.formats.files import File, is_table
from relpipe.formats.pieces import Stretch, measure, pieces
from relpipe.lake.spark_tables import SparkTables

REPEATS = "repeats the id"
IF_MEANT = "if that is meant, run again with --full"
_TASK_BYTES = 32 << 20
_MOST_LOST = 0.1  # of a KB's or a dataset's records in one run
_FEW_RECORDS = 20  # A smaller loss is probably intended.


def read_input(
    spark: SparkSession,
    files: Sequence[File],
    record: type,
    format_name: str | None = None,
    spread_by: str | None = None,
) -> DataFrame:
    """If the files cannot keep every core busy, the rows are shuffled by the column `spread_by`."""
    parts = [read_catalog_table(spark, file, record) for file in files if is_table(file.uri)]
    others = [file for file in files if not is_table(file.uri)]
    others = pieces(others, record, format_name, _TASK_BYTES, partial(_measured, spark))
    cores = parallelism(spark)
    is_narrow = len(parts) + len(others) < cores
    if others or not parts:
        parts.insert(0, _read_files(spark, others, record, format_name, cores))
    rows = reduce(DataFrame.union, parts)
    return rows.repartition(cores, spread_by) if spread_by and is_narrow else rows


def _read_files(
    spark: SparkSession, files: Sequence[File], record: type, format_name: str | None, cores: int
) -> DataFrame:
    wanted = max(cores, sum(f.size for f in files) // _TASK_BYTES)
    n_tasks = max(1, min(len(files), wanted))
    by_size = sorted(files, key=lambda file: -file.size)
    return _in_tasks(
        spark,
        n_tasks,
        lambda task: read_batches(by_size[task::n_tasks], record, format_name),
        SCHEMAS[record],
    )


def _measured(spark: SparkSession, stretches: list[Stretch]) -> list[tuple[int, int]]:
    schema = pa.schema(dict.fromkeys(["task", "stop", "n_lines"], pa.int64()))

    def row(task: int) -> list[pa.RecordBatch]:
        return [pa.record_batch([[n] for n in (task, *measure(stretches[task]))], schema=schema)]

    return [row[1:] for row in sorted(_in_tasks(spark, len(stretches), row, schema).collect())]


def _in_tasks(
    spark: SparkSession, n: int, work: Callable[[int], Iterable[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    def run(tasks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for task in (number for batch in tasks for number in batch["id"].to_pylist()):
            yield from work(task)

    return spark.range(n, numPartitions=n).mapInArrow(run, from_arrow_schema(schema))


def usable(rows: DataFrame) -> DataFrame:
    return rows.filter(F.col("reason").isNull())


def reject(rows: DataFrame, where: Column, reason: Column | str, severity: str = BAD) -> DataFrame:
    """Reject the usable records for which `where` holds."""
    turned_away = F.col("reason").isNull() & where
    return rows.withColumns(
        {
            "reason": F.when(turned_away, F.lit(reason)).otherwise(F.col("reason")),
            "severity": F.when(turned_away, severity).otherwise(F.col("severity")),
        }
    )


def reject_repeats(rows: DataFrame, key: str, tables: SparkTables) -> DataFrame:
    """Keep the first record with each `key`. Only keys are shuffled, so `rows` is read twice."""
    place = F.struct("file", "line")
    repeats = tables.keep(
        usable(rows)
        .select("file", "line", key, F.min(place).over(Window.partitionBy(key)).alias("first"))
        .filter(place != F.col("first"))
    )
    if repeats.isEmpty():
        return rows
    reason = F.format_string(f"{REPEATS} %s of %s line %d", key, "first.file", "first.line")
    marked = rows.join(repeats, ["file", "line", key], "left")
    return reject(marked, F.col("first").isNotNull(), reason).drop("first")


def store_rejects(
    tables: SparkTables, name: str, inputs: Sequence[DataFrame], counts: dict[str, Any]
) -> None:
    """`counts` holds what `account` gave for each part of the input `name`."""
    if not any(part["rejected"] for part in counts.values()):
        tables.clear("rejects", name)
        return
    columns = F.lit(name).alias("input"), "file", "line", "reason", "severity"
    rejected = (rows.filter("reason IS NOT NULL").select(*columns) for rows in inputs)
    tables.replace("rejects", reduce(DataFrame.union, rejected).repartition(1), name)


def account(rows: DataFrame, key: str, max_reject_share: float) -> dict[str, int]:
    """Count an input's records, and stop the run if it is unreadable, empty or mostly bad."""
    first = F.min(F.struct("file", "line", "reason")).alias("first")
    found = {
        row.severity: row
        for row in rows.groupBy("severity").agg(F.count("*").alias("n"), first).collect()
    }
    if FATAL in found:
        raise UserError(found[FATAL].first.reason)
    read = sum(row.n for row in found.values())
    used, bad = (found[kind].n if kind in found else 0 for kind in (None, BAD))
    examples = [found[kind].first for kind in (BAD, EXPECTED) if kind in found]
    refuse_unusable(key, read, used, bad, examples, max_reject_share)
    return {"read": read, "used": used, "rejected": read - used}


def require_no_sudden_loss(tables: SparkTables, key: str, counts: dict[str, Any]) -> None:
    """Stop if the input `key` has shrunk since the last good run, as a half-written file would."""
    for part, before in ({} if tables.full else tables.state.steps[key].counts).items():
        had, has = before["used"], counts.get(part, {}).get("used", 0)
        if had - has > max(_FEW_RECORDS, _MOST_LOST * had):
            name = part.replace("_", " ")
            raise UserError(f"{key}: {name} fell from {had:,} to {has:,}; {IF_MEANT}")
