"""A record's named values, which delimited, JSON, Parquet and Delta files all give."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from relpipe.formats.headings import list_separator
from relpipe.formats.records import Reject


class Fields(NamedTuple):
    """A getter raises ValueError for a value that it cannot use, which rejects the record."""

    line: int
    values: Mapping[str, Any]
    headings: Mapping[str, str] = MappingProxyType({})  # what the file calls each column
    header_line: int | None = None  # 0 in a table with no header; None where there are no lines

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value or None
        if isinstance(value, int | float) and not isinstance(value, bool):  # Ids often are.
            return str(value).removesuffix(".0")
        raise ValueError(f'"{key}" must be text')

    def required(self, key: str) -> str:
        value = self.values.get(key)
        value = (value if isinstance(value, str) else self.text(key) or "").strip()
        if not value:
            raise ValueError(f"{key} is empty" if key in self.values else f'no "{key}" field')
        return value

    def offset(self, key: str) -> int:
        written = self.required(key).removesuffix(".0")
        if not written.isdecimal():
            raise ValueError(f"{key} must be a whole number, not {written[:20]}")
        return int(written)

    def listed(self, key: str) -> list[str]:
        """A list of strings, or one string with separators between them."""
        value = self.values.get(key)
        if value in (None, ""):
            return []
        if not isinstance(value, list):
            value = (self.text(key) or "").split(list_separator(self.headings.get(key, "")))
        try:
            return list(filter(None, map(str.strip, value)))
        except TypeError:
            raise ValueError(f'"{key}" must be a list of strings') from None


def parsed[Record](
    rows: Iterable[Any], parse: Callable[[Any], Iterable[Record]]
) -> Iterator[Record | Reject]:
    """The records that `parse` finds in each row. A row that it cannot parse is rejected whole."""
    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        try:
            records = list(parse(row))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            yield Reject(row[0].number if isinstance(row, list) else row[0], _reason(error))
        else:
            yield from records


def _reason(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error)
    if isinstance(error, KeyError):
        return f'no "{error.args[0]}" field'
    return f"not laid out as its format requires: {error}"
