"""Delimited files as people save them: any usual separator, with or without a header or title."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from relpipe.errors import UserError
from relpipe.formats.fields import Columns, Fields
from relpipe.formats.files import File
from relpipe.formats.records import Reject
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, Line, read_lines

_SEPARATORS = "\t,;|"
_SAMPLE_LINES = 100

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them


class Layout(NamedTuple):
    separator: str
    header: Row | None
    positions: dict[str, int]  # of the columns that the file has

    @property
    def header_line(self) -> int:
        return self.header.line if self.header else 0

    @property
    def headings(self) -> list[str]:
        return self.header.cells if self.header else list(self.positions)


def read_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    lines = read_lines(file)
    head = list(islice(lines, _SAMPLE_LINES))
    layout = find_layout(head, columns, file)
    headings, header_line = layout.headings, layout.header_line
    fewest = 1 + max(layout.positions[column] for column in columns.required)
    found = {
        column: headings[at] if header_line else f"#{at + 1}"
        for column, at in layout.positions.items()
    }
    body = (line for line in chain(head, lines) if line[0] > header_line)
    for row in _split(body, layout.separator):
        if isinstance(row, Reject):
            yield row
        elif header_line and row.cells == headings:  # Files are often joined end to end.
            continue
        elif len(row.cells) > len(headings) or row.width < fewest:
            expected = f"{len(headings)} columns ({', '.join(headings)})"
            yield Reject(row.line, f"expected {expected}, found {row.width}")
        else:
            cells = row.cells + [""] * len(headings)
            yield Fields(
                row.line, {column: cells[at] for column, at in layout.positions.items()}, found
            )


def find_layout(sample: list[Line | Reject], columns: Columns, file: File) -> Layout:
    rows = {
        separator: [row for row in _split(sample, separator) if isinstance(row, Row)]
        for separator in _SEPARATORS + " "
    }
    if not rows["\t"]:
        if spoilt := next((line for line in sample if isinstance(line, Reject)), None):
            raise UserError(f"{file.uri} line {spoilt.line}: {spoilt.reason}")
        return Layout("\t", None, dict.fromkeys(columns.required, 0))

    headers = []
    for separator, split in rows.items():
        for row in split[:20]:
            found = columns.match(row.cells, file)
            is_prose = separator == " " and len(found) < len(row.cells)
            if not columns.missing(found, file) and not is_prose:
                positions = {column: row.cells.index(heading) for column, heading in found.items()}
                headers.append(Layout(separator, row, positions))
    if headers:
        return min(headers, key=lambda layout: (-len(layout.positions), layout.header_line))

    def rows_that_fit(separator: str) -> int:
        widths = range(max(2, len(columns.required)), len(columns.positional) + 1)
        return sum(len(row.cells) in widths for row in rows[separator])

    separator = max(_SEPARATORS, key=rows_that_fit)
    # Names have spaces too, so those separate only where there is nothing else.
    if not rows_that_fit(separator) and rows_that_fit(" ") and "aliases" not in columns.headings:
        separator = " "
    if not columns.positional or any(column in columns.headings for column in file.columns):
        widest = max((rows[each][0].cells for each in _SEPARATORS if rows[each]), key=len)
        columns.require(widest, file)
    return Layout(separator, None, {column: at for at, column in enumerate(columns.positional)})


def _split(lines: Iterable[Line | Reject], separator: str) -> Iterator[Row | Reject]:
    """The rows that are not empty. A quoted cell can run over several lines."""
    lines, put_back = iter(lines), list[Line | Reject]()

    def following(taken: list[Line | Reject]) -> Iterator[str]:
        while line := put_back.pop() if put_back else next(lines, None):
            taken.append(line)
            if isinstance(line, Reject):
                return
            yield line.text + "\n"

    while line := put_back.pop() if put_back else next(lines, None):
        if isinstance(line, Reject):
            yield line
            continue
        cells = line.text.split(separator.strip(" ") or None)
        if '"' in line.text and separator != " ":
            taken: list[Line | Reject] = []
            source = chain([line.text.rstrip(" ") + "\n"], following(taken))
            try:
                cells = next(
                    csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
                )
            except csv.Error:
                put_back.extend(reversed(taken))
                # Few writers of tab-separated files quote, so `"Weird Al" Yankovic` stays.
                if separator != "\t":
                    yield Reject(line.number, "a quoted cell is not closed just before a separator")
                    continue
        cells = [cell.strip("\0").strip() for cell in cells]
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(line.number, cells, width)
