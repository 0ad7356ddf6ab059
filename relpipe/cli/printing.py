"""Rows on standard output as a table, CSV or JSON. Users' text stays text in each."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

Rows = Iterable[Sequence[Any]]

_TABLE_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.]+")


def printable(text: str) -> str:
    """A terminal would obey the escape sequences in a corpus."""
    return _CONTROL.sub(" ", text)


def print_table(columns: Sequence[str], rows: Rows) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = list(islice(rows, _TABLE_ROWS + 1))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, column in enumerate(columns):
        is_number = any(type(row[number]) in (int, float) for row in shown)
        table.add_column(
            Text(printable(column)), justify="right" if is_number else "left", overflow="fold"
        )
    for row in shown[:_TABLE_ROWS]:
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if len(shown) > _TABLE_ROWS:
        print(f"These are the first {_TABLE_ROWS:,} rows; --format csv or json gives all.")


def print_csv(columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns))
    writer.writerows(map(_csv_cell, row) for row in rows)


def print_json(columns: Sequence[str], rows: Rows) -> None:
    opening = "["
    for row in rows:
        values = (None if isinstance(v, float) and not math.isfinite(v) else v for v in row)
        print(opening + _json(dict(zip(columns, values, strict=True))), end="")
        opening = ",\n "
    print("[]" if opening == "[" else "]")


FORMATS = {"table": print_table, "csv": print_csv, "json": print_json}


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.001 or value == 0 else f"{value:.2g}"
    return (
        ""
        if value is None
        else _json(value)
        if isinstance(value, bool | list | dict)
        else str(value)
    )


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value  # or a spreadsheet would run it
    return _json(value) if isinstance(value, bool | list | dict) else value


def _json(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, default=lambda v: float(v) if isinstance(v, Decimal) else str(v)
    )
