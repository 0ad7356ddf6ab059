"""Reading input files on executors, and accounting for every record in them.

An input is a DataFrame with a record's columns, `file`, `line`, and two that are null on a
usable record: `reason`, and `severity`, which is one of the three below.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Reject, Triple

FATAL = "fatal"  # The rest of the file cannot be read, so the run stops.
BAD = "bad"  # Too many of these stop the run.
EXPECTED = "expected"  # Sound input that relpipe has no use for.

_COLUMNS: dict[type, str] = {
    Document: "doc_id string, title string, url string, text string",
    Triple: "head_id string, relation string, tail_id string",
    Entity: "entity_id string, name string, aliases array<string>, description string",
    Instance: "text string, head_id string, head_start int, head_end int, "
    "tail_id string, tail_start int, tail_end int, relation string",
}
_TASK_BYTES = 32 << 20
_BATCH_ROWS = 20_000
_BATCH_CHARACTERS = 2 << 20


def read_input(
    spark: SparkSession, files: Sequence[File], record: type, format_name: str | None = None
) -> DataFrame:
    columns = f"file string, reason string, severity string, line long, {_COLUMNS[record]}"
    schema: Any = StructType.fromDDL(columns)
    arrow_schema = to_arrow_schema(schema)
    wanted = max(spark.sparkContext.defaultParallelism, sum(f.size for f in files) // _TASK_BYTES)
    n_tasks = min(len(files), wanted)
    by_size = sorted(files, key=lambda file: -file.size)

    def read_share(tasks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for task in (number for batch in tasks for number in batch["id"].to_pylist()):
            rows = (row for f in by_size[task::n_tasks] for row in _rows(f, record, format_name))
            yield from _batches(rows, arrow_schema)

    return spark.range(n_tasks, numPartitions=n_tasks).mapInArrow(read_share, schema)


def usable(rows: DataFrame) -> DataFrame:
    return rows.filter(F.col("reason").isNull())


def reject(rows: DataFrame, where: Column, reason: Column | str, severity: str = BAD) -> DataFrame:
    """Turn away the usable records for which `where` holds."""
    turned_away = F.col("reason").isNull() & where
    return rows.withColumns(
        {
            "reason": F.when(turned_away, F.lit(reason)).otherwise(F.col("reason")),
            "severity": F.when(turned_away, severity).otherwise(F.col("severity")),
        }
    )


def reject_repeats(rows: DataFrame, key: str) -> DataFrame:
    """Keep the first record with each `key`. Only keys are shuffled, so `rows` should be cached."""
    place = F.struct("file", "line")
    repeats = (
        usable(rows)
        .select("file", "line", key, F.min(place).over(Window.partitionBy(key)).alias("first"))
        .filter(place != F.col("first"))
        .cache()
    )
    if repeats.count() == 0:
        return rows
    reason = F.format_string("repeats the id %s of %s line %d", key, "first.file", "first.line")
    marked = rows.join(repeats, ["file", "line", key], "left")
    return reject(marked, F.col("first").isNotNull(), reason).drop("first")


def rejects(rows: DataFrame, input_name: str) -> DataFrame:
    return rows.filter(F.col("reason").isNotNull()).select(
        F.lit(input_name).alias("input"), "file", "line", "reason"
    )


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
    if bad > max_reject_share * read or used == 0 < read:
        example = found.get(BAD, found.get(EXPECTED)).first  # type: ignore[union-attr]
        raise UserError(
            f"{example.file} line {example.line}: {example.reason}\n"
            f"{key}: {read - used:,} of {read:,} records cannot be used"
            + (f", and max_reject_share is {max_reject_share}" if used else "")
        )
    if read == 0:
        raise UserError(f"{key}: the files hold no records")
    return {"read": read, "used": used, "rejected": read - used}


def _rows(file: File, record: type, format_name: str | None) -> Iterator[tuple[Any, ...]]:
    blank = (None,) * (len(record._fields) - 1)  # type: ignore[attr-defined]
    try:
        for item in read_file(file, record, format_name):
            if isinstance(item, Reject):
                yield (file.uri, item.reason, BAD, item.line, *blank)
            else:
                yield (file.uri, None, None, *item)
    except UserError as error:
        # As a row, the message reaches the driver whole, and Spark does not retry the task.
        yield (file.uri, str(error), FATAL, None, *blank)


def _batches(rows: Iterable[tuple[Any, ...]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    text = schema.get_field_index("text")
    waiting: list[tuple[Any, ...]] = []
    characters = 0
    for row in rows:
        waiting.append(row)
        characters += len(row[text] or "") if text >= 0 else 0
        if len(waiting) == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield pa.record_batch(list(zip(*waiting, strict=True)), schema=schema)
            waiting, characters = [], 0
    if waiting:
        yield pa.record_batch(list(zip(*waiting, strict=True)), schema=schema)
