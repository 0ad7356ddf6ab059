"""Splitting a delimited file into rows, whichever of the usual separators it has."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain

from relpipe.errors import UserError
from relpipe.formats.columns import Columns
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.layout import (
    COMMENT,
    SAMPLE_ROWS,
    Row,
    find_header,
    find_layout,
    is_remark,
    row_of,
    to_fields,
)
from relpipe.formats.records import Reject
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, Line, read_lines

_SEPARATORS = "\t,;|"
_SAMPLE_CHARACTERS = 1 << 20
_ID_THEN_WORDS = re.compile(r"((?=\S*[\d/_:])\S++|[A-Z]+) .*|\S+ +\d+|\S+")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))


def read_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    lines = read_lines(file)
    sample = _sample(lines)
    separator, rows = _find_separator(sample, columns, file)
    layout = find_layout(rows, columns, file)
    return to_fields(_split(chain(sample, lines), separator), layout, columns)


def _sample(lines: Iterator[Line]) -> list[Line]:
    """The first lines. Of any number of comments above them, the last may hold the header."""
    comments, sample, size = deque[Line](maxlen=SAMPLE_ROWS // 4), list[Line](), 0
    for line in lines:
        if not sample and not line.text.strip():
            continue
        if not sample and COMMENT.match(line.text):
            comments.append(line)
            continue
        sample.append(line)
        size += len(line.text)
        if len(sample) == SAMPLE_ROWS or (size > _SAMPLE_CHARACTERS and len(sample) > 20):
            break
    return [*comments, *sample]


def _find_separator(sample: list[Line], columns: Columns, file: File) -> tuple[str, list[Row]]:
    """The one that gives a known header, or else the most regular rows. Also gives those rows."""
    for separator in _SEPARATORS if sample else ():
        # The usual file, whose first line is its header, need not be split in other ways.
        first = row_of(sample[0].number, sample[0].text.split(separator))
        if (
            len(first.cells) > 1
            and '"' not in sample[0].text
            and find_header([first], columns, file)
        ):
            return separator, [first]
    present = [s for s in _SEPARATORS + " " if s == "\t" or any(s in line.text for line in sample)]
    rows = {s: [row for row in _split(sample, s) if isinstance(row, Row)] for s in present}
    records = {s: [row for row in rows[s] if not is_remark(row)] for s in present}
    splitting = [s for s in present if 2 * sum(r.width > 1 for r in records[s]) >= len(records[s])]

    def known_headings(separator: str) -> int:
        header = find_header(rows[separator], columns, file)
        if not header or (is_remark(header) and separator not in splitting):
            return 0
        found = len(columns.match(header.cells, columns.chosen(file)))
        is_prose = found < len(header.cells) and (
            separator == " " or (separator != "\t" and "\t" in splitting)
        )
        return 0 if is_prose else found

    def regularity(separator: str) -> tuple[bool, int, int]:
        widths = [len(row.cells) for row in records[separator]]
        fitting = sum(len(columns.required) <= n <= len(columns.positional) for n in widths)
        return separator == "\t", fitting, max(Counter(widths).values(), default=0)

    best = max(present, key=known_headings)
    if not known_headings(best):
        best = max((s for s in splitting if s != " "), key=regularity, default="\t")
        if " " in splitting and _spaces_separate(records[" "], records[best], columns, file):
            best = " "
    return best, rows[best]


def _spaces_separate(rows: list[Row], other: list[Row], columns: Columns, file: File) -> bool:
    """Names hold spaces too, so spaces separate only ids, and only where nothing else does."""
    if "aliases" in columns.headings or not columns.positional:
        return False
    if 2 * sum(row.width > 1 for row in other) > len(other):
        return False
    lengths = {len(row.cells) for row in rows}
    if "name" not in columns.headings:
        return bool(rows) and Counter(len(row.cells) for row in rows).most_common(1)[0][0] > 1
    if all(_ID_THEN_WORDS.fullmatch(" ".join(row.cells)) for row in rows):
        return max(lengths, default=0) <= len(columns.positional)
    if 1 not in lengths and file.header is None:
        raise UserError(
            f"{file.uri} line {rows[0].line}: this may be one relation or a relation and its "
            f"name; separate columns with tabs, or set {file.key('header')} to false if each "
            "line is one relation"
        )
    return False


def _split(lines: Iterable[Line], separator: str) -> Iterator[Row | Reject]:
    """The rows that are not empty. A quoted cell can run over several lines."""
    lines, put_back = iter(lines), list[Line]()
    splitter = separator.strip(" ") or None
    while line := put_back.pop() if put_back else next(lines, None):
        number, text = line
        cells = text.replace("\0", "").split(splitter)
        if splitter and '"' in text:
            taken: list[Line] = []
            # Lines that were read in vain once get no second try, which would take quadratic time.
            following = () if put_back or COMMENT.match(text) else lines
            if quoted := _quoted_cells(text, following, taken, separator):
                cells = quoted
            else:
                put_back.extend(reversed(taken))
                # Few writers of tab-separated files quote, so `"Weird Al" Yankovic` stays.
                if separator != "\t" and not COMMENT.match(text):
                    yield Reject(number, "a quoted cell is not closed just before a separator")
                    continue
        row = row_of(number, cells)
        if row.cells:
            yield row


def _quoted_cells(
    text: str, following: Iterable[Line], taken: list[Line], separator: str
) -> list[str] | None:
    """The cells of the row that starts with `text`, or None if its quotes are no CSV quotes."""

    def source() -> Iterator[str]:
        yield text.rstrip(" ") + "\n"
        size = 0
        for line in following:
            taken.append(line)
            if (size := size + len(line.text) + 1) > MAX_RECORD_CHARACTERS:
                return
            yield line.text + "\n"

    try:
        cells = next(csv.reader(source(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if taken and any(separator in cell and "\n" in cell for cell in cells):
        texts = [text, *(line.text for line in taken if line.text)]
        return None if _are_rows(texts, separator) else cells
    return cells


def _are_rows(texts: list[str], separator: str) -> bool:
    """Whether lines between two quotes are rows, as from `"Heroes` down to `Single 12"`."""
    if not all(text.find(separator) > 0 for text in texts):
        return False
    is_regular = len({text.count(separator) for text in texts}) == 1
    is_prose = len(texts) < 3 or any(f"{separator} " in text for text in texts)
    return separator == "\t" or (is_regular and not is_prose)
