"""The typed records that readers give. Each knows the line that it starts on."""

from collections.abc import Sequence
from typing import NamedTuple


class Reject(NamedTuple):
    line: int
    reason: str


class Document(NamedTuple):
    line: int
    doc_id: str
    title: str | None
    url: str | None
    text: str


class Triple(NamedTuple):
    line: int
    head_id: str
    relation: str
    tail_id: str


class Entity(NamedTuple):
    line: int
    entity_id: str
    name: str
    aliases: Sequence[str]
    description: str | None


class Relation(NamedTuple):
    line: int
    relation: str
    name: str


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
