"""SQL over the lake's tables, by name and without Spark."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from deltalake import QueryBuilder

from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES
from relpipe.lake.tables import Lake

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


def query(lake: Lake, sql: str) -> Result:
    """Run a query in DataFusion's dialect, and stream its rows."""
    engine = QueryBuilder()
    for table in TABLES:
        engine.register(table, lake.table(table))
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


def _explained(error: Exception) -> UserError:
    cause = re.sub(r"\x1b\[[\d;]*m|datafusion\.public\.", "", " ".join(str(error).split()))
    tables = f" The tables are {', '.join(sorted([*TABLES, 'mentions']))}."
    return UserError(f"SQL: {cause}" + (tables if re.search("table .* not found", cause) else ""))
