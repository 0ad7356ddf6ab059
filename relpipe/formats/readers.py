"""Which reader a file gets. A new format is one new file and one line here."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from relpipe.errors import UserError
from relpipe.formats import (
    delimited_kb,
    json_corpus,
    json_entities,
    opennre,
    plain_text,
    wikiextractor,
)
from relpipe.formats.files import File, first_text
from relpipe.formats.records import Document, Entity, Instance, Triple


class Format(NamedTuple):
    name: str
    opening: str  # what the file's first line matches; the first such format is taken
    read: Callable[[File], Iterator[Any]]


FORMATS: dict[type, list[Format]] = {
    Document: [
        Format("wikiextractor", r"<doc ", wikiextractor.read_documents),
        Format("jsonl", r"\{|\[\s*(\{|$)", json_corpus.read_documents),
        Format("text", r"", plain_text.read_documents),
    ],
    Entity: [
        Format("jsonl", r'(?i)\{[^{]*"(entity_)?id"\s*:\s*[^\s{]', json_entities.read_entity_lines),
        Format("json", r"\{", json_entities.read_entity_map),
        Format("delimited", r"", delimited_kb.read_entities),
    ],
    Triple: [Format("delimited", r"", delimited_kb.read_triples)],
    Instance: [Format("opennre", r"", opennre.read_instances)],
}


def named_format(record: type, name: str) -> Format:
    formats = {format.name: format for format in FORMATS[record]}
    if name not in formats:
        raise UserError(f"unknown format {name}; use one of {', '.join(formats)}")
    return formats[name]


def read_file(file: File, record: type, format_name: str | None = None) -> Iterator[Any]:
    """The file's records of type `record`, and a `Reject` for each that cannot be used."""
    if format_name:
        return named_format(record, format_name).read(file)
    opening = first_text(file)
    return next(form for form in FORMATS[record] if re.match(form.opening, opening)).read(file)
