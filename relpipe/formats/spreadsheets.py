"""Excel and OpenDocument workbooks, as rows of named columns."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from relpipe.errors import UserError
from relpipe.formats.fields import Columns, Fields
from relpipe.formats.files import File
from relpipe.formats.records import Reject
from relpipe.formats.streams import open_stored

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 200 << 20  # unpacked, as a workbook is read whole
_TITLE_ROWS = 20


def read_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    """Of every sheet that has the columns. A row's number is its line."""
    sheets = _sheets(file)
    found = [(rows, header) for rows in sheets if (header := _header(rows, columns, file))]
    if not found:
        first = next((row for rows in sheets for row in rows if any(row)), [])
        columns.require(list(map(str, first)), file)
    for rows, (number, places) in found:
        for line, row in enumerate(rows[number:], number + 1):
            if any(cell != "" for cell in row):
                yield Fields(line, {column: _text(row[at]) for column, at in places.items()})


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


def _header(
    rows: list[list[Any]], columns: Columns, file: File
) -> tuple[int, dict[str, int]] | None:
    for number, row in enumerate(rows[:_TITLE_ROWS], 1):
        headings = list(map(str, row))
        found = columns.match(headings, file)
        if not columns.missing(found, file):
            return number, {column: headings.index(heading) for column, heading in found.items()}
    return None


def _text(cell: Any) -> Any:
    """A cell that the program took for a date or a truth value is text again."""
    return cell if type(cell) in (str, int, float) else str(cell)
