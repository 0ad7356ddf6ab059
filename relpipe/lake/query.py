"""SQL over the lake's tables, by name and without Spark."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from deltalake import QueryBuilder

from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.tables import Lake

_LISTING = {"show", "information_schema"}  # Other queries open only the tables that they name.
# Other statements can write files. Nested comments could hide one, so they are refused too.
_GAP = r"(?:\s|\(|--[^\n]*\n|/\*(?:(?!/\*|\*/).)*\*/)*+"
_READING = re.compile(
    rf"{_GAP}(?:(?:explain|analyze|verbose|format\s+\w+)\b{_GAP})*"
    r"(?:select|with|values|from|show|describe|desc)\b",
    re.IGNORECASE | re.DOTALL,
)
_MENTIONS_VIEW = """
CREATE VIEW mentions AS
SELECT corpus, doc_id, sentence_id, m['entity_id'] AS entity_id,
       substr(text, m['char_start'] + 1, m['char_end'] - m['char_start']) AS surface,
       m['char_start'] AS char_start, m['char_end'] AS char_end
FROM (SELECT corpus, doc_id, sentence_id, text, unnest(mentions) AS m FROM sentences WHERE span = 1)
"""


class Result(NamedTuple):
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]


def query(lake: Lake, sql: str, tables: Sequence[str] = TABLES) -> Result:
    """Run a query in DataFusion's dialect, and stream its rows."""
    if not _READING.match(sql):
        raise UserError("SQL: only queries are run; start with SELECT, WITH, SHOW or DESCRIBE")
    engine, words = QueryBuilder(), set(re.findall(r"\w+", sql.lower()))
    wanted = words | ({"sentences"} if "mentions" in words else set())
    names = [t for t in tables if (t in wanted or words & _LISTING) and lake.has(t)]
    for name in names:
        engine.register(name, lake.table(name))
    if "sentences" in names:
        engine.execute(_MENTIONS_VIEW).read_all()
    try:
        batches = engine.execute(sql)
    except Exception as error:  # delta-rs raises the bare class for some SQL errors.
        raise _explained(error) from None

    def rows() -> Iterator[tuple[Any, ...]]:
        try:
            for batch in batches:
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
        except Exception as error:
            raise _explained(error) from None

    return Result(batches.schema.names, rows())


def records(lake: Lake, sql: str, tables: Sequence[str] = TABLES) -> list[dict[str, Any]]:
    columns, rows = query(lake, sql, tables)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def all_rows(lake: Lake, table: str) -> list[dict[str, Any]]:
    """Read a small table. Columns that an older format lacks are null."""
    empty = dict.fromkeys(table_schema(table).columns)
    return (
        [empty | row for row in records(lake, f"SELECT * FROM {table}")] if lake.has(table) else []
    )


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _explained(error: Exception) -> UserError:
    cause = re.sub(r"\x1b\[[\d;]*m|datafusion\.public\.", "", " ".join(str(error).split()))
    tables = f" The tables are {', '.join(sorted([*TABLES, 'mentions']))}."
    return UserError(f"SQL: {cause}" + (tables if re.search("table .* not found", cause) else ""))
