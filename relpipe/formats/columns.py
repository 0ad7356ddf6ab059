"""Matching a file's headings to the columns that a kind of record has."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from relpipe.errors import UserError
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.headings import meanings, plain
from relpipe.formats.records import Reject

LONGEST_HEADING = 80


@dataclass(frozen=True)
class Columns:
    """The columns of one kind of record, each with the other headings that it goes by."""

    headings: Mapping[str, Sequence[str]]
    required: Sequence[str]
    positional: Sequence[str] = ()  # their order in a file with no header; empty if it needs one
    is_configurable: bool = True  # whether the config has a `columns` key for them
    # A reader calls this with the file's headings that it uses, and with all of them.
    on_headings: Callable[[Iterable[str], Sequence[str]], None] = lambda used, headings: None

    @cached_property
    def _by_name(self) -> dict[str, tuple[int, str]]:
        """For each known heading: its rank among those of its column, and the column."""
        return {
            plain(name): (rank, column)
            for column, others in self.headings.items()
            for rank, name in enumerate((column, *others))
        }

    def chosen(self, file: File) -> dict[str, int | str]:
        """The config's choice of a heading or position, for those of these columns that it has."""
        return {column: own for column, own in file.columns.items() if column in self.headings}

    def match(self, headings: Sequence[str], chosen: Mapping[str, int | str]) -> dict[str, int]:
        """The index of each column that is among `headings`."""
        present = {
            name: at
            for at, heading in reversed(list(enumerate(headings)))
            if len(heading) <= LONGEST_HEADING
            for name in meanings(heading)
        }
        found = {}
        for column, own in chosen.items():
            index = index_of(own)
            if index is None:
                index = present.get(str(own).lower(), present.get(plain(str(own))))
            if index is not None and index < len(headings):
                found[column] = index
        for name in sorted(present.keys() & self._by_name.keys(), key=self._by_name.__getitem__):
            if (column := self._by_name[name][1]) not in chosen:
                found.setdefault(column, present[name])
        return {column: found[column] for column in self.headings if column in found}

    def missing(self, found: Mapping[str, int], chosen: Mapping[str, int | str]) -> list[str]:
        return [column for column in (*chosen, *self.required) if column not in found]

    def lack(self, column: str, headings: Sequence[str], file: File) -> str:
        """Says that `headings` lack the column, and how to mend that."""
        listed = ", ".join(heading[:40] for heading in headings[:20])
        wanted = file.columns.get(column, column)
        return f"no column {wanted} among {listed}; {self.advice(file, column)}"

    def advice(self, file: File, column: str | None = None) -> str:
        if not self.is_configurable:
            return f"give the file a header with {', '.join(self.required)}"
        if column is None:
            return f"choose {', '.join(self.required)} under {file.key('columns')}"
        advice = f"set {file.key('columns')}.{column} to its heading, or its position from 1"
        is_triples = column == "relation" and "text" not in self.headings
        return advice + (", or set kb.pair_relation for a list of pairs" if is_triples else "")

    def require(self, headings: Sequence[str], file: File) -> dict[str, str]:
        """The heading of each column that the file has."""
        chosen = self.chosen(file)
        found = self.match(headings, chosen)
        if missing := self.missing(found, chosen):
            raise UserError(f"{file.uri}: {self.lack(missing[0], headings, file)}")
        self.on_headings((headings[at] for at in found.values()), headings)
        return {column: headings[at] for column, at in found.items()}

    def rename(self, rows: Iterable[Fields | Reject], file: File) -> Iterator[Fields | Reject]:
        """Rows that have keys of their own, as JSON's do, under the names of these columns."""

        @lru_cache(64)
        def match(keys: tuple[str, ...]) -> dict[str, str] | str:
            found = self.match(keys, self.chosen(file))
            if missing := self.missing(found, {}):
                return self.lack(missing[0], keys, file)
            self.on_headings((keys[at] for at in found.values()), keys)
            return {column: keys[at] for column, at in found.items()}

        for row in rows:
            if isinstance(row, Reject):
                yield row
            elif isinstance(found := match(tuple(row.values)), str):
                yield Reject(row.line, found)
            else:
                values = {column: row.values[key] for column, key in found.items()}
                yield Fields(row.line, values, found)


def index_of(choice: int | str) -> int | None:
    """The index that a position stands for, or None for a heading. `3+` is column 3 onwards."""
    if isinstance(choice, int):
        return choice - 1
    return int(choice[:-1]) - 1 if re.fullmatch(r"[1-9]\d{0,5}\+", choice) else None
