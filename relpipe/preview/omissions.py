"""Warnings of what a run would pass over: relations that it cannot learn, and unread columns."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from relpipe.formats.files import File
from relpipe.formats.readers import format_of
from relpipe.formats.tabular import headings_in

_MIN_TRIPLES = 20
_SHOWN = 10


class Headings(NamedTuple):
    """A table's column headings, as one input reads it."""

    file: str
    used: list[str]
    ignored: list[str]


def headings_of(files: Iterable[File], record: type, format_name: str | None) -> list[Headings]:
    """Return the headings of those files that are tables."""
    return [
        Headings(file.uri, *headings_in(container, record, file))
        for file in files
        if (container := format_of(file, record, format_name).container)
    ]


def ignored_column_warnings(tables: Sequence[Headings]) -> list[str]:
    """One file may be two inputs, such as triples and entities, and each may read other columns."""
    used = {(table.file, heading) for table in tables for heading in table.used}
    files_with: dict[str, list[str]] = {}
    for file, _, ignored in sorted(tables):
        if unread := [heading for heading in ignored if (file, heading) not in used]:
            files_with.setdefault(_listed(unread), []).append(file)
    return [
        f"relpipe ignores these columns of {_listed(list(dict.fromkeys(files)), 2)}: {columns}. "
        "To use one, give it a heading that relpipe knows, or choose it under `columns`."
        for columns, files in files_with.items()
    ]


def few_triple_warnings(n_triples: Mapping[str, int], has_phrase: Container[str]) -> list[str]:
    few = [name for name, n in n_triples.items() if n < _MIN_TRIPLES and name not in has_phrase]
    if not few:
        return []
    return [
        f"Too few triples to learn from (under {_MIN_TRIPLES}), and no phrase: "
        f"{_listed([f'{name} ({n_triples[name]})' for name in few])}. Give each a phrase such as "
        f'"{{head}} bought {{tail}}.", in relations.{few[0] if len(few) == 1 else "NAME"}.phrase '
        "or in a phrase column of kb.relations."
    ]


def _listed(items: Sequence[str], most: int = _SHOWN) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
