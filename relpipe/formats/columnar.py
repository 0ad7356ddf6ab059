"""Parquet files, Delta tables and catalog tables, of which only the wanted columns are read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relpipe import s3
from relpipe.errors import UserError
from relpipe.formats.columns import Columns
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.streams import open_stored

ROW_NUMBER = "row_number"


def read_parquet(file: File, columns: Columns) -> Iterator[Fields]:
    with opened_parquet(file) as parquet:
        present = parquet.schema_arrow.names
        found = dict(file.table_columns or columns.require(present, file))
        # A table's older files lack the columns that it has gained since.
        wanted = [*{*found.values()} & {*present}]
        start, stop, first_line = file.piece or (0, parquet.num_row_groups, 1)
        batches = parquet.iter_batches(1024, range(start, stop), wanted)
        yield from _rows(batches, found, first_line)


def read_delta(file: File, columns: Columns) -> Iterator[Fields]:
    """The current version. A query, unlike the files, honours deleted rows and partitions."""
    from deltalake import QueryBuilder

    with opened_delta(file) as table:
        found = columns.require([field.name for field in table.schema().fields], file)
        quoted = ", ".join('"{}"'.format(name.replace('"', '""')) for name in set(found.values()))
        engine = QueryBuilder().register("input", table)
        # One partition gives the rows in a fixed order.
        engine.execute("SET datafusion.execution.target_partitions = 1").read_all()
        yield from _rows(engine.execute(f"SELECT {quoted} FROM input"), found)


@contextmanager
def opened_parquet(file: File) -> Iterator[pq.ParquetFile]:
    with open_stored(file) as stored:
        try:
            yield pq.ParquetFile(stored)
        except pa.ArrowException as error:
            raise UserError(f"{file.uri}: cannot be read as Parquet: {error}") from None


@contextmanager
def opened_delta(file: File) -> Iterator[Any]:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        yield DeltaTable(file.uri, storage_options=s3.delta_options(file.uri))
    except DeltaError as error:
        raise UserError(f"{file.uri}: cannot be read as a Delta table: {error}") from None


def read_fetched(file: File, columns: Columns) -> Iterator[Fields]:
    """A catalog table's `batches`, which have the columns that `corpus.catalog` selects."""
    if file.batches is None:
        raise UserError(f"{file.uri}: {file.section or 'this input'} must be a file, not a table")
    for batch in file.batches:
        found = {column: column for column in batch.schema.names if column != ROW_NUMBER}
        for line, row in zip(batch[ROW_NUMBER].to_pylist(), _rows([batch], found), strict=True):
            yield row._replace(line=line)


def _rows(batches: Iterable[Any], found: dict[str, str], line: int = 1) -> Iterator[Fields]:
    for batch in batches:
        columns = (
            batch.column(name).to_pylist() if name in batch.schema.names else [None] * len(batch)
            for name in found.values()
        )
        for values in zip(*columns, strict=True):
            yield Fields(line, dict(zip(found, values, strict=True)), found)
            line += 1
