"""Excel and OpenDocument workbooks, as rows of named columns."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from relpipe.errors import UserError
from relpipe.formats.columns import Columns
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.layout import SAMPLE_ROWS, Row, find_header, find_layout, row_of, to_fields
from relpipe.formats.records import Reject
from relpipe.formats.streams import open_stored

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 200 << 20  # unpacked, as a workbook is read whole


def read_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    """The rows of every sheet that has the header, or else of the first sheet.

    A row's number is its line.
    """
    sheets = [rows for rows in map(_rows, _sheets(file)) if rows]
    headed = [rows for rows in sheets if find_header(rows[:SAMPLE_ROWS], columns, file)]
    for rows in headed or sheets[:1]:
        yield from to_fields(rows, find_layout(rows[:SAMPLE_ROWS], columns, file), columns)


def _sheets(file: File) -> list[list[list[Any]]]:
    with open_stored(file) as stored:
        content = io.BytesIO(stored.read(MAX_BYTES + 1))
        parts = zipfile.ZipFile(content).infolist() if zipfile.is_zipfile(content) else []
    if max(file.size, sum(part.file_size for part in parts)) > MAX_BYTES:
        raise UserError(
            f"{file.uri}: a workbook may unpack to {MAX_BYTES >> 20} MB; save it as CSV"
        )
    try:
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
        return [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except CalamineError as error:
        raise UserError(f"{file.uri}: cannot be read as a workbook: {error}") from None


def _rows(sheet: list[list[Any]]) -> list[Row]:
    rows = (row_of(line, list(map(_text, cells))) for line, cells in enumerate(sheet, 1))
    return [row for row in rows if row.cells]


def _text(cell: Any) -> str:
    """Undo the program's reading of a cell as a number, a date or a truth value."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
