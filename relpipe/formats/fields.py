"""A record's named values, which delimited, JSON, Parquet and Delta files all give."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Reject

Record = TypeVar("Record")


class Fields(NamedTuple):
    """A getter raises ValueError for a value that it cannot use, which rejects the record."""

    line: int
    values: Mapping[str, Any]
    headings: Mapping[str, str] = MappingProxyType({})  # what the file calls each column

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if value is None or isinstance(value, str):
            return value or None
        if isinstance(value, int | float) and not isinstance(value, bool):  # Ids often are.
            return str(value).removesuffix(".0")
        raise ValueError(f'"{key}" must be text')

    def required(self, key: str) -> str:
        value = (self.text(key) or "").strip()
        if not value:
            raise ValueError(f"{key} is empty" if key in self.values else f'no "{key}" field')
        return value

    def listed(self, key: str) -> list[str]:
        """A list of strings, or one string with | between them."""
        value = self.values.get(key)
        items = value if isinstance(value, list) else (self.text(key) or "").split("|")
        if not all(isinstance(item, str) for item in items):
            raise ValueError(f'"{key}" must be a list of strings')
        return [item.strip() for item in items if item.strip()]


@dataclass(frozen=True)
class Columns:
    """The columns of one kind of record, each with the other headings that it goes by."""

    headings: Mapping[str, Sequence[str]]
    required: Sequence[str]
    positional: Sequence[str] = ()  # their order in a file with no header; empty if it needs one

    def match(self, headings: Iterable[str], file: File) -> dict[str, str]:
        """The heading that each column has among `headings`. The config's choice is final."""
        present = {plain(heading): heading for heading in reversed(list(headings))}
        found = {}
        for column, others in self.headings.items():
            wanted = [file.columns[column]] if column in file.columns else [column, *others]
            heading = next((present[name] for name in map(plain, wanted) if name in present), None)
            if heading is not None:
                found[column] = heading
        return found

    def missing(self, found: Mapping[str, str], file: File) -> list[str]:
        needed = [*self.required, *(column for column in file.columns if column in self.headings)]
        return [file.columns.get(column, column) for column in needed if column not in found]

    def require(self, headings: Sequence[str], file: File) -> dict[str, str]:
        found = self.match(headings, file)
        if missing := self.missing(found, file):
            listed = ", ".join(heading[:40] for heading in headings[:20])
            raise UserError(
                f"{file.uri}: no column {missing[0]} among {listed}; name it under `columns`"
            )
        return found

    def rename(self, rows: Iterable[Fields | Reject], file: File) -> Iterator[Fields | Reject]:
        """Rows whose keys are the file's own, under the names of these columns."""
        match = lru_cache(64)(lambda keys: self.match(keys, file))
        for row in rows:
            if isinstance(row, Reject):
                yield row
            else:
                found = match(tuple(row.values))
                yield Fields(
                    row.line, {column: row.values[key] for column, key in found.items()}, found
                )


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def parsed(
    rows: Iterable[Any], parse: Callable[[Any], Iterable[Record]]
) -> Iterator[Record | Reject]:
    """The records that `parse` finds in each row. A row that it cannot parse is rejected whole."""
    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        line = row[0].number if isinstance(row, list) else row[0]
        try:
            yield from list(parse(row))
        except ValueError as error:
            yield Reject(line, str(error))
        except KeyError as error:
            yield Reject(line, f'no "{error.args[0]}" field')
        except (TypeError, IndexError, AttributeError) as error:
            yield Reject(line, f"not laid out as its format requires: {error}")
