"""Records as rows of named columns, in whichever container."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

import orjson

from relpipe.config import checked_phrase
from relpipe.formats.cells import restored
from relpipe.formats.fields import Columns, Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.json_objects import read_members, read_objects
from relpipe.formats.records import (
    Document,
    Entity,
    Mention,
    Reject,
    Relation,
    Triple,
    Verdict,
    canonical_id,
    listed_ids,
)

Container = Callable[[File, Columns], Iterator[Fields | Reject]]

COLUMNS: dict[type, Columns] = {
    Document: Columns(
        {
            "id": ["doc_id", "document_id"],
            "title": [],
            "url": [],
            "text": ["content", "contents", "body"],
            "mentions": [],
        },
        required=["text"],
    ),
    Triple: Columns(
        {
            "head": ["head_id", "subject", "subject_id", "source", "h", "s"],
            "relation": ["predicate", "property", "rel", "r", "p"],
            "tail": ["tail_id", "object", "object_id", "target", "t", "o"],
        },
        required=["head", "relation", "tail"],
        positional=["head", "relation", "tail"],
    ),
    Entity: Columns(
        {
            "id": ["entity_id", "entity"],
            "name": ["label", "entity_name", "title"],
            "aliases": ["alias", "alternatives", "synonyms"],
            "description": [],
            "types": ["type"],
            "page": ["wikipedia"],
        },
        required=["id", "name"],
        positional=["id", "name", "aliases", "description", "types"],
    ),
    Relation: Columns(
        {
            "relation": ["predicate", "property"],
            "name": ["label"],
            "head_type": ["head_types"],
            "tail_type": ["tail_types"],
            "phrase": [],
        },
        required=["relation"],
        positional=["relation", "name", "head_type", "tail_type"],
    ),
    Verdict: Columns(
        {
            "head_id": [],
            "relation": [],
            "tail_id": [],
            "verdict": [],
            "note": ["notes", "comment"],
            "audit": [],
        },
        required=["head_id", "relation", "tail_id", "verdict"],
    ),
}
_VERDICTS = dict.fromkeys(["yes", "y", "true", "t", "1", "correct", "accept", "ok", "✓"], True)
_VERDICTS |= dict.fromkeys(
    ["no", "n", "false", "f", "0", "wrong", "incorrect", "reject", "✗"], False
)
_UNDECIDED = ("", "?", "skip", "unsure")
_MENTION = Columns(
    {"entity_id": ["id", "entity"], "start": ["char_start"], "end": ["char_end"], "type": []}, []
)


def read(container: Container, record: type, file: File) -> Iterator[Any]:
    parse = _PARSERS[record]
    return parsed(container(file, COLUMNS[record]), lambda fields: parse(fields, file))


def json_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    return columns.rename(read_objects(file), file)


def json_map(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    """One object from ids to names, or to objects of the other columns."""
    key = file.columns.get(columns.required[0], columns.required[0])
    rows = (
        Fields(place, (value if isinstance(value, dict) else {"name": value}) | {key: member})
        for place, (member, value) in enumerate(read_members(file), 1)
    )
    return columns.rename(rows, file)


def page_title(written: str | None) -> str | None:
    """From a title or the article's address."""
    if written and "/wiki/" in written:
        return unquote(written.partition("/wiki/")[2]).replace("_", " ")
    return written


def _document(fields: Fields, file: File) -> Iterator[Document]:
    if "text" not in fields.values:
        raise KeyError(file.columns.get("text", "text"))
    text, given = fields.text("text") or "", fields.values.get("mentions")
    if isinstance(given, str):  # JSON in a cell
        given = orjson.loads(given) if given else None
    mentions = None if given is None else [m for each in given for m in _mentions(each, text, file)]
    doc_id = (fields.text("id") or "").strip() or f"{file.name}:{fields.line}"
    yield Document(fields.line, doc_id, fields.text("title"), fields.text("url"), text, mentions)


def _mentions(given: dict[str, Any], text: str, file: File) -> list[Mention]:
    found = _MENTION.match(given, file._replace(columns={}))
    fields = Fields(0, {column: given[key] for column, key in found.items()})
    start, end = int(fields.required("start")), int(fields.required("end"))
    if start < 0 or end > len(text) or not text[start:end].strip():
        raise ValueError(f"the mention at {start} to {end} covers no word of the text")
    ids = listed_ids(fields.text("entity_id") or "")
    return [Mention(entity_id, start, end, fields.text("type")) for entity_id in ids]


def _triple(fields: Fields, file: File) -> Iterator[Triple]:
    head, relation, tail = map(fields.required, ("head", "relation", "tail"))
    yield Triple(fields.line, canonical_id(head), relation, canonical_id(tail))


def _entity(fields: Fields, file: File) -> Iterator[Entity]:
    yield Entity(
        fields.line,
        canonical_id(fields.required("id")),
        fields.required("name"),
        fields.listed("aliases"),
        fields.text("description"),
        fields.listed("types"),
        page_title(fields.text("page")),
    )


def _relation(fields: Fields, file: File) -> Iterator[Relation]:
    relation, name = fields.required("relation"), fields.text("name")
    # In OpenNRE's and NYT10's id files the second column is a class number, under a line of count.
    if not (relation.isdigit() and fields.line == 1 and name is None):
        name = relation if name is None or name.isdigit() else name
        heads, tails = map(fields.listed, ("head_type", "tail_type"))
        phrase = fields.text("phrase")
        yield Relation(fields.line, relation, name, heads, tails, phrase and checked_phrase(phrase))


def _verdict(fields: Fields, file: File) -> Iterator[Verdict]:
    given = fields.values.get("verdict")
    written = str(given if isinstance(given, bool) else fields.text("verdict") or "").strip()
    if (word := written.lower().removesuffix(".0")) in _UNDECIDED:
        return
    if word not in _VERDICTS:
        raise ValueError(f"the verdict {written[:40]} is neither yes nor no")
    head, relation, tail = (
        restored(fields.required(c)) for c in ("head_id", "relation", "tail_id")
    )
    yield Verdict(
        fields.line,
        canonical_id(head),
        relation,
        canonical_id(tail),
        _VERDICTS[word],
        fields.text("note"),
        bool(fields.values.get("audit")),
    )


_PARSERS: dict[type, Callable[[Fields, File], Iterator[Any]]] = {
    Document: _document,
    Triple: _triple,
    Entity: _entity,
    Relation: _relation,
    Verdict: _verdict,
}
