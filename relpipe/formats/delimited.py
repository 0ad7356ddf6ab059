"""Delimited files as people save them: any usual separator, with or without a header or a title."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from relpipe.formats.files import File, Line, read_lines
from relpipe.formats.records import Reject

Columns = Mapping[str, Sequence[str]]
"""Each column, in the order of a file with no header, and the other headings that it goes by."""

_SEPARATORS = "\t,;| "
_SAMPLE_LINES = 50
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Row(NamedTuple):
    line: int
    values: dict[str, str]  # of every column; "" where the file has none


def read_rows(file: File, columns: Columns, required: int) -> Iterator[Row | Reject]:
    """The rows of a file that must fill the first `required` columns."""
    lines = (
        line
        for line in read_lines(file)
        if isinstance(line, Reject) or line.text.strip(_SEPARATORS + '"')
    )
    head = list(islice(lines, _SAMPLE_LINES))
    sample = [line for line in head if isinstance(line, Line)]
    separator, header_line, headings = _layout(sample, columns, required)
    for line in chain(head, lines):
        if isinstance(line, Reject):
            yield line
        elif line.number > header_line:
            yield _row(line, separator, headings, list(columns), required)


def _layout(sample: list[Line], columns: Columns, required: int) -> tuple[str, int, list[str]]:
    """The separator, the header's line (0 if none) and the column in each position."""
    known = {
        _plain(name): column for column, others in columns.items() for name in (column, *others)
    }
    needed = set(list(columns)[:required])
    for line in sample:
        for separator in _SEPARATORS:
            headings = [known.get(_plain(cell), "") for cell in _split(line.text, separator)]
            if needed <= set(headings):
                return separator, line.number, headings

    def rows_that_fit(separator: str) -> int:
        widths = Counter(len(_split(line.text, separator)) for line in sample)
        return sum(widths[width] for width in range(max(required, 2), len(columns) + 1))

    # Spaces are in names too, so they only separate where nothing else does.
    separator = max(_SEPARATORS[:-1], key=rows_that_fit)
    return separator if rows_that_fit(separator) or required < 3 else " ", 0, list(columns)


def _row(
    line: Line, separator: str, headings: list[str], columns: list[str], required: int
) -> Row | Reject:
    cells = _split(line.text, separator)
    values = dict.fromkeys(columns, "") | dict(zip(headings, cells, strict=False))
    empty = [column for column in columns[:required] if not values[column]]
    if len(cells) > len(headings) or len(cells) < required:
        expected = f"{len(headings)} columns ({', '.join(name or '_' for name in headings)})"
        return Reject(line.number, f"expected {expected}, found {len(cells)}")
    return Reject(line.number, f"{empty[0]} is empty") if empty else Row(line.number, values)


def _split(text: str, separator: str) -> list[str]:
    if separator == " ":
        return text.split()
    if '"' not in text:
        cells = text.split(separator)
    elif separator == "\t":
        # Few writers of tab-separated files quote, so `"Weird Al" Yankovic` must stay as it is.
        cells = [_unquoted(cell) for cell in text.split("\t")]
    else:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())
