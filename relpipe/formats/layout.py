"""Where a table starts and which cell is which column, for delimited files and workbooks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import NamedTuple

from relpipe.errors import UserError
from relpipe.formats.columns import LONGEST_HEADING, Columns, index_of
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.first_row import may_be_header
from relpipe.formats.headings import id_space, plain
from relpipe.formats.records import Reject

SAMPLE_ROWS = 200
COMMENT = re.compile(r"#(#|\s|$)")
_MARKDOWN = re.compile(r"(```|~~~)[\w -]*|:?---+:?")  # a code fence, or the rule below a header
_ANY_WIDTH = 1 << 30


class Row(NamedTuple):
    line: int
    cells: list[str]  # without the empty ones at the end
    width: int  # with them


class Layout(NamedTuple):
    first_line: int  # of the records
    header: Row | None
    positions: dict[str, int]  # of the columns that the file has
    widest: int  # A longer row is rejected.
    has_alias_cells: bool = False  # Each cell from the aliases' position on is an alias.


def row_of(line: int, cells: list[str]) -> Row:
    cells = [*map(str.strip, cells)]
    width = len(cells)
    while cells and not cells[-1]:
        cells.pop()
    return tuple.__new__(Row, (line, cells, width))  # twice as fast as Row(...)


def is_remark(row: Row) -> bool:
    """A comment, or a piece of Markdown around the table."""
    first = row.cells[0]
    if len(row.cells) == 1:
        return first.startswith("#") or bool(_MARKDOWN.fullmatch(first))
    if first.startswith(("# ", "##")):
        return True
    return all(_MARKDOWN.fullmatch(cell) for cell in row.cells if cell)


def find_layout(sample: Sequence[Row], columns: Columns, file: File) -> Layout:
    """From a table's first rows. Stops the run if they leave the layout in doubt."""
    rows = [row for row in sample if not is_remark(row)]
    header = find_header(sample, columns, file)
    if header and _is_header(header, rows, columns, file):
        return _below(header, columns, file)
    if not rows:
        return Layout(_ANY_WIDTH, None, dict.fromkeys(columns.required, 0), 0)
    if len(rows) > 1 and len(rows[0].cells) == 1 < len(rows[1].cells) and _has_gap(*rows[:2]):
        rows = rows[1:]  # a title

    chosen = columns.chosen(file)
    width = mode(min(len(row.cells), len(columns.required) + 1) for row in rows)
    first, *below = rows[next(n for n, row in enumerate(rows) if len(row.cells) >= width) :]
    is_by_heading = any(index_of(own) is None for own in chosen.values())
    if is_by_heading or not (chosen or columns.positional):
        missing = columns.missing(columns.match(first.cells, chosen), chosen)
        cause = columns.lack(missing[0], first.cells, file) if missing else _NEEDS_HEADER
        raise UserError(f"{file.uri} line {first.line}: {cause}")
    if file.header:
        layout = _by_position(below or [first], columns, file)
        return layout._replace(first_line=first.line + 1, header=first)
    # A list of relations has one column, where every row is a word like a heading.
    if file.header is None and len(first.cells) > 1:
        _refuse_unknown_header(first, below, columns, file)
    return _by_position(rows, columns, file)


_NEEDS_HEADER = "this table needs its header, so `header` cannot be false"


def find_header(sample: Sequence[Row], columns: Columns, file: File) -> Row | None:
    """The row that has the headings of the required columns, which may be a comment."""
    if file.header is False:
        return None
    chosen = columns.chosen(file)
    named = {column: own for column, own in chosen.items() if index_of(own) is None}
    wanted = chosen if named else {}  # Every row has a position, so those tell nothing alone.
    commented: Row | None = None
    best: Row | None = None
    most = 0
    for number, row in enumerate(sample):
        if max(map(len, row.cells)) > LONGEST_HEADING and not named:
            continue
        found = columns.match(row.cells, wanted)
        if columns.missing(found, wanted):
            continue
        if not is_remark(row):
            if len(found) > most:
                best, most = row, len(found)
            if len(found) > 1:
                break
        elif any(len(each.cells) > 1 and not is_remark(each) for each in sample[number:]):
            commented = row if len(row.cells) > 1 else commented
    return best if most > 1 else commented or best


def to_fields(
    rows: Iterable[Row | Reject], layout: Layout, columns: Columns
) -> Iterator[Fields | Reject]:
    first_line, header, positions, widest, has_alias_cells = layout
    headings = header.cells if header else []
    own = {c: headings[at] if at < len(headings) else f"#{at + 1}" for c, at in positions.items()}
    alias_cells = headings[positions["aliases"] :] if has_alias_cells else []
    columns.on_headings([*own.values(), *alias_cells], headings)
    spaces = {column: space for column, heading in own.items() if (space := id_space(heading))}
    spaces.pop("name", None)
    fewest = 1 + max(positions[column] for column in columns.required)
    padding, places = [""] * (1 + max(positions.values())), list(positions.items())
    expected = (
        f"{len(headings)} columns ({', '.join(headings)})"
        if header
        else f"{min(widest, len(padding))} columns ({', '.join(positions)})"
    )
    header_line = header.line if header else 0
    for row in rows:
        if row.line < first_line:
            continue
        if isinstance(row, Reject):
            yield row
            continue
        line, cells, width = row
        # A document may well start with "# ", but an id does not.
        if cells[0][:1] in "#`~:-" and (columns.positional or width < fewest) and is_remark(row):
            continue
        if cells == headings:  # Files are often joined end to end.
            continue
        if len(cells) > widest or width < fewest:
            yield Reject(line, f"expected {expected}, found {width}")
            continue
        padded, values = cells + padding, {}
        for column, at in places:
            values[column] = padded[at]
        if has_alias_cells:
            values["aliases"] = "|".join(cells[positions["aliases"] :])
        for column, space in spaces.items():
            values[column] = values[column] and f"{space}:{values[column]}"
        yield tuple.__new__(Fields, (line, values, own, header_line))


def _below(header: Row, columns: Columns, file: File) -> Layout:
    chosen = columns.chosen(file)
    positions = columns.match(header.cells, chosen)
    if missing := columns.missing(positions, chosen):
        cause = columns.lack(missing[0], header.cells, file)
        raise UserError(f"{file.uri} line {header.line}: {cause}")
    has_alias_cells = _takes_the_rest(chosen)
    widest = _ANY_WIDTH if has_alias_cells else len(header.cells)
    return Layout(header.line + 1, header, positions, widest, has_alias_cells)


def _is_header(header: Row, rows: list[Row], columns: Columns, file: File) -> bool:
    """The rows above a header are dropped as a title, so they must not look like records."""
    above = [row for row in rows if row.line < header.line]
    below = [row for row in rows if row.line > header.line]
    if file.header or not above:
        return True
    narrowest = min(len(row.cells) for row in below or [header])
    is_apart = _has_gap(above[-1], header)
    if len(header.cells) > 1 or not columns.positional:
        if is_apart or len(above[-1].cells) < max(2, narrowest):
            return True
    elif not is_apart and plain(header.cells[0]) != columns.required[0]:
        return False  # In a plain list of relations, `property` is one of them.
    elif is_apart and len(above) == 1:
        return True
    mend = f", or set {file.key('header')} to true or false" if file.section else ""
    raise UserError(
        f"{file.uri} line {header.line}: this looks like a header, but line {above[-1].line} "
        f"looks like a record; move the header to the top{mend}"
    )


def _refuse_unknown_header(first: Row, below: list[Row], columns: Columns, file: File) -> None:
    if not may_be_header(first.cells, [row.cells for row in below]):
        return
    cause = f'{file.uri} line {first.line}: "{", ".join(first.cells[:20])}" may be a header'
    if columns.chosen(file):
        raise UserError(f"{cause}; set {file.key('header')} to true or false")
    missing = columns.missing(columns.match(first.cells, {}), {})
    is_pairs = len(first.cells) == 2 and "relation" in missing
    advice = columns.advice(file, "relation" if is_pairs else None)
    raise UserError(
        f"{cause}, but it has no column {', '.join(missing)}; {advice}. Or set "
        f"{file.key('header')} to true to skip the line, or to false if it is a record"
    )


def _by_position(rows: list[Row], columns: Columns, file: File) -> Layout:
    chosen = columns.chosen(file)
    lengths = [len(row.cells) for row in rows]
    layout = Layout(rows[0].line, None, {}, len(columns.positional))
    if chosen:
        positions = {c: at for c, own in chosen.items() if (at := index_of(own)) is not None}
        for at, column in enumerate(columns.positional[: len(columns.required)]):
            if column not in positions and at not in positions.values():
                positions[column] = at
        beyond = [column for column, at in positions.items() if at >= max(r.width for r in rows)]
        if missing := columns.missing(positions, {}) + beyond:
            cause = columns.lack(missing[0], rows[0].cells, file)
            raise UserError(f"{file.uri} line {rows[0].line}: {cause}")
        # A longer row than usual may be a text with a bare separator, which would be cut short.
        widest = _ANY_WIDTH if columns.positional else mode(row.width for row in rows)
        return Layout(rows[0].line, None, positions, widest, _takes_the_rest(chosen))

    if "name" in columns.headings and _has_alias_cells(rows, columns, file):
        positions = {columns.positional[0]: 0, "name": 1, "aliases": 2}
        return layout._replace(positions=positions, widest=_ANY_WIDTH, has_alias_cells=True)
    fitting = sum(len(columns.required) <= length <= layout.widest for length in lengths)
    if fitting < len(rows) / 2:
        found = mode(lengths)
        advice = columns.advice(file, "relation" if found == 2 else None)
        raise UserError(
            f"{file.uri} line {rows[lengths.index(found)].line}: expected {layout.widest} columns "
            f"({', '.join(columns.positional)}), found {found}; {advice}"
        )
    return layout._replace(positions={c: at for at, c in enumerate(columns.positional)})


def _has_alias_cells(rows: list[Row], columns: Columns, file: File) -> bool:
    """As in Wikidata5M, where a row has an id, a name, and a cell for each alias."""
    lengths = [len(row.cells) for row in rows]
    is_regular = len({row.width for row in rows}) == 1
    if max(lengths) > len(columns.positional):
        return len(set(lengths)) > 2 or (len(set(lengths)) == 2 and len(rows) < 4)
    has_lists_or_gaps = any("|" in cell or not cell for row in rows for cell in row.cells[2:])
    if max(lengths) <= 3 or is_regular or has_lists_or_gaps or "aliases" not in columns.headings:
        return False
    raise UserError(
        f"{file.uri} line {rows[lengths.index(max(lengths))].line}: cell 4 may be an alias or a "
        f"description; set {file.key('columns')} to {{aliases: 3+}} or to "
        "{aliases: 3, description: 4, types: 5}"
    )


def _takes_the_rest(chosen: dict[str, int | str]) -> bool:
    aliases = chosen.get("aliases")
    return isinstance(aliases, str) and index_of(aliases) is not None


def _has_gap(upper: Row, lower: Row) -> bool:
    return lower.line > upper.line + 1
