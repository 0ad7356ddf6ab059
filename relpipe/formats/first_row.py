"""Whether a table's first row may be a header, although relpipe does not know its headings."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

_HEADING = re.compile(r"(?!.*(://|\d\d|[.!]$))([?#:_]?[^\W\d][\w .:()\[\]/#-]{0,40})?")
_HEADING_WORD = re.compile(
    r"[?#:].*|.*([a-z](I[Dd]|Name|Label|Type)|[_ ](?i:id|name|label|type))"
    r"|(?i:(head|tail|subj(ect)?|obj(ect)?|source|src|target|dst|from|to|start|end|ent(ity)?|node"
    r"|item|concept|term|arg|col(umn)?|rel(ation(ship)?)?|pred(icate)?|prop(erty)?|edge|link|value"
    r"|id(entifier)?|qid|cui|uri|iri|key|code|names?|label|title|alias(es)?|type|description"
    r"|text|body|content|sentence|abstract|article|document|person)[_ ]?[\dab]?)"
)
_FEW_ROWS = 3  # Fewer say nothing about a column's letter case.
_MANY_ROWS = 8


def may_be_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """True if `first` has a heading's words, or is the odd one out among the rows."""
    if list(filter(None, first)) == list(map(str, range(len(list(filter(None, first)))))):
        return True  # as pandas numbers unnamed columns
    if not all(map(_HEADING.fullmatch, first)):
        return False
    below = [row for row in below if row != first]  # Files are often joined end to end.
    columns = [
        (cell, [row[at] for row in below if at < len(row) and row[at]])
        for at, cell in enumerate(first)
    ]
    if any(_is_a_value(cell, values) for cell, values in columns):
        return False
    return any(_is_a_heading(cell, values) for cell, values in columns if cell)


def _is_a_value(cell: str, values: list[str]) -> bool:
    """The column has it again, or has ids that differ from it only in their digits."""
    stem = cell.rstrip("0123456789")
    return cell in values or (
        stem != cell and any(value != stem == value.rstrip("0123456789") for value in values)
    )


def _is_a_heading(cell: str, values: list[str]) -> bool:
    def differs(has: Callable[[str], bool]) -> bool:
        return all(has(value) != has(cell) for value in values)

    counts = Counter(values).values()
    return bool(
        _HEADING_WORD.fullmatch(cell)
        or (values and not _is_id(cell) and differs(_is_id))
        or (len(values) >= _FEW_ROWS and differs(lambda text: text[0].isupper()))
        or (len(values) >= _MANY_ROWS and min(counts) > 1)  # Every value recurs but this one.
    )


def _is_id(cell: str) -> bool:
    return bool(re.search(r"[\d/]|\w:\w", cell)) and " " not in cell
