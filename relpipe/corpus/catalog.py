"""Inputs that are tables of Spark's catalog. Spark fetches the rows, and `formats` parses them."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from relpipe.errors import UserError
from relpipe.formats.batches import SCHEMAS, read_batches
from relpipe.formats.columnar import ROW_NUMBER
from relpipe.formats.files import File
from relpipe.formats.records import Document
from relpipe.formats.tabular import columns_for

_SAMPLED_DOCUMENTS = 2_000
_SAMPLED_ROWS = 500_000


def read_catalog_table(spark: SparkSession, table: File, record: type) -> DataFrame:
    def parse(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return read_batches([table._replace(batches=batches)], record)

    return _selected(spark, table, record).mapInArrow(parse, from_arrow_schema(SCHEMAS[record]))


def with_first_rows(spark: SparkSession, table: File, record: type) -> File:
    """The table with a sample of its rows, which the driver can then read like a file."""
    rows = _selected(spark, table, record).limit(
        _SAMPLED_DOCUMENTS if record is Document else _SAMPLED_ROWS
    )
    return table._replace(batches=rows.toArrow().to_batches())


def _selected(spark: SparkSession, table: File, record: type) -> DataFrame:
    """The columns that relpipe reads, under its own names for them."""
    try:
        rows = spark.table(table.name)
        headings = rows.columns
    except AnalysisException as error:
        cause = str(error).partition("\n")[0][:300]
        raise UserError(f"{table.section}: {table.uri} cannot be read: {cause}") from None
    columns = columns_for(record, table)
    found = columns.require(headings, table)
    if record is Document and "id" not in found:  # A row has no lasting place to be named after.
        raise UserError(f"{table.uri}: {columns.lack('id', headings, table)}")
    own = [F.col(f"`{heading.replace('`', '``')}`").alias(name) for name, heading in found.items()]
    return rows.select(*own, (F.monotonically_increasing_id() + 1).alias(ROW_NUMBER))
