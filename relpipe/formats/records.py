"""The typed records that readers give. Each knows the line that it starts on.

In a file without lines, such as Parquet or a JSON array, that is the record's place, from 1.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from relpipe.formats.ids import canonical_id

_NA = {"na", "none", "norelation"}


class Reject(NamedTuple):
    line: int
    reason: str
    is_expected: bool = False  # The record is sound, but relpipe has no use for it.


class Mention(NamedTuple):
    entity_id: str
    char_start: int
    char_end: int  # exclusive, in code points
    type: str | None = None


class Document(NamedTuple):
    line: int
    doc_id: str
    title: str | None
    url: str | None
    text: str
    mentions: Sequence[Mention] | None = None  # if the source has linked the text itself


class Triple(NamedTuple):
    line: int
    head_id: str
    relation: str
    tail_id: str


class Entity(NamedTuple):
    """What one record says of an entity. Records with the same id add up."""

    line: int
    entity_id: str
    name: str | None = None
    aliases: Sequence[str] = ()
    description: str | None = None
    types: Sequence[str] = ()
    page: str | None = None  # title of its encyclopedia article


class Relation(NamedTuple):
    line: int
    relation: str
    name: str
    head_types: Sequence[str] = ()
    tail_types: Sequence[str] = ()
    phrase: str | None = None


class Instance(NamedTuple):
    """A sentence with one ordered pair. Offsets count code points, and ends are exclusive."""

    line: int
    text: str
    head_id: str
    head_start: int
    head_end: int
    tail_id: str
    tail_start: int
    tail_end: int
    relation: str | None  # None is NA
    id: str | None = None  # the file's own, if it numbers its sentences
    label: str | None = None  # the relation or NA, as the file spells it


class Marked(Instance):
    """A sentence with one ordered pair, from a file to score, which needs no labels."""


class Verdict(NamedTuple):
    line: int
    head_id: str
    relation: str
    tail_id: str
    verdict: bool
    note: str | None
    audit: bool = False  # whether the fact was drawn at random


@lru_cache(1024)
def label(written: str, na_labels: tuple[str, ...] = ()) -> str | None:
    """The relation that a dataset's label names, or None if the label means NA."""
    is_none = is_na(written) or _letters(written) in ("other", "unknown", *map(_letters, na_labels))
    return None if is_none else canonical_id(written)


def is_na(relation: str) -> bool:
    """Whether a list of relations means NA by this. Unlike a dataset, a KB may have `other`."""
    return _letters(relation) in _NA


def _letters(written: str) -> str:
    return re.sub(r"(?<=\w)[\s_/-]+", "", written.strip().lower())
