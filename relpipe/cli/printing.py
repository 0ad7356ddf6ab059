"""Rows on standard output as a table, CSV or JSON. Users' text stays text in each."""

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from relpipe.cli.terminal import printable
from relpipe.curation.files import as_json, write_csv

Rows = Iterable[Sequence[Any]]

_TABLE_ROWS = 1000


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
    write_csv(sys.stdout, columns, rows)


def print_json(columns: Sequence[str], rows: Rows) -> None:
    opening = "["
    for row in rows:
        values = (None if isinstance(v, float) and not math.isfinite(v) else v for v in row)
        print(opening + as_json(dict(zip(columns, values, strict=True))), end="")
        opening = ",\n "
    print("[]" if opening == "[" else "]")


FORMATS = {"table": print_table, "csv": print_csv, "json": print_json}


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.001 or value == 0 else f"{value:.2g}"
    return (
        ""
        if value is None
        else as_json(value)
        if isinstance(value, bool | list | dict)
        else str(value)
    )
