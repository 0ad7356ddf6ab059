"""The typed records that readers give. Each knows the line that it starts on.

In a file without lines, such as Parquet or a JSON array, that is the record's place, from 1.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_FREEBASE_ID = re.compile(r"(?:ns:|fb:)?(m(?=\.0)|g(?=\.1))\.([0-9a-z_]+)")
_NO_RELATION = {"na", "n/a", "no_relation", "other", "unknown"}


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
    """The same, from a file that needs no labels."""


class Verdict(NamedTuple):
    line: int
    head_id: str
    relation: str
    tail_id: str
    verdict: bool
    note: str | None
    audit: bool = False  # whether the fact was drawn at random


def canonical_id(written: str) -> str:
    """Freebase's `m.0abc` and `/m/0abc` are one entity, as are the two ways to encode an accent."""
    written = unicodedata.normalize("NFC", written.strip())
    freebase = "." in written and _FREEBASE_ID.fullmatch(written)
    return f"/{freebase[1]}/{freebase[2]}" if freebase else written


def listed_ids(written: str) -> list[str]:
    """A mention's ids: `D1|D2` is two, and `-1` is none."""
    ids = map(canonical_id, written.split("|"))
    return [entity_id for entity_id in ids if entity_id not in ("", "-", "-1")]


def label(written: str) -> str | None:
    return None if written.strip().lower() in _NO_RELATION else written.strip()
