"""Parquet files, Delta tables and catalog tables, of which only the wanted columns are read."""

from collections.abc import Iterable, Iterator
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
    with open_stored(file) as stored:
        try:
            parquet = pq.ParquetFile(stored)
            found = columns.require(parquet.schema_arrow.names, file)
            yield from _rows(parquet.iter_batches(1024, columns=list(set(found.values()))), found)
        except pa.ArrowException as error:
            raise UserError(f"{file.uri}: cannot be read as Parquet: {error}") from None


def read_delta(file: File, columns: Columns) -> Iterator[Fields]:
    """The current version. A query, unlike the files, honours deleted rows and partitions."""
    from deltalake import DeltaTable, QueryBuilder
    from deltalake.exceptions import DeltaError

    try:
        table = DeltaTable(file.uri, storage_options=s3.delta_options(file.uri))
        found = columns.require([field.name for field in table.schema().fields], file)
        quoted = ", ".join('"{}"'.format(name.replace('"', '""')) for name in set(found.values()))
        engine = QueryBuilder().register("input", table)
        # One partition gives the rows in a fixed order.
        engine.execute("SET datafusion.execution.target_partitions = 1").read_all()
        yield from _rows(engine.execute(f"SELECT {quoted} FROM input"), found)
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


def _rows(batches: Iterable[Any], found: dict[str, str]) -> Iterator[Fields]:
    place = 0
    for batch in batches:
        for values in zip(
            *(batch.column(name).to_pylist() for name in found.values()), strict=True
        ):
            place += 1
            yield Fields(place, dict(zip(found, values, strict=True)), found)
