"""Records as rows of named columns, in whichever container."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import orjson

from relpipe.config import checked_phrase
from relpipe.formats.cells import restored
from relpipe.formats.columns import Columns
from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.ids import canonical_id, listed_ids
from relpipe.formats.json_objects import read_members, read_objects
from relpipe.formats.records import (
    Document,
    Entity,
    Instance,
    Mention,
    Reject,
    Relation,
    Triple,
    Verdict,
    label,
)
from relpipe.formats.spans import checked_span, find_pair
from relpipe.formats.terms import is_in_language, literal, no_fact, page_title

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
            "head": ["head_id", "subject", "subject_id", "source", "h", "s", "item"],
            "relation": ["predicate", "property", "rel", "r", "p", "metaedge", "prop"],
            "tail": ["tail_id", "object", "object_id", "target", "t", "o", "value"],
        },
        required=["head", "relation", "tail"],
        positional=["head", "relation", "tail"],
    ),
    Entity: Columns(
        {
            "id": ["entity_id", "entity", "concept_id", "item"],
            "name": ["label", "entity_name", "title", "canonical_name", "itemLabel"],
            "aliases": ["alias", "alternatives", "synonyms", "altLabel", "itemAltLabel"],
            "description": ["definition", "itemDescription"],
            "types": ["type", "kind"],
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
        is_configurable=False,
    ),
    Instance: Columns(
        {
            "text": ["sentence"],
            "relation": ["label"],
            "head": ["subject"],
            "tail": ["object"],
            "head_offset": ["head_start"],
            "tail_offset": ["tail_start"],
            "head_id": [],
            "tail_id": [],
            "id": [],
        },
        required=["text", "relation", "head", "tail"],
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
        is_configurable=False,
    ),
}
_PAIRS = replace(COLUMNS[Triple], required=["head", "tail"], positional=["head", "tail"])
_VERDICTS = dict.fromkeys(["yes", "y", "true", "t", "1", "correct", "accept", "ok", "✓"], True)
_VERDICTS |= dict.fromkeys(
    ["no", "n", "false", "f", "0", "wrong", "incorrect", "reject", "✗"], False
)
_FIRST_ROWS = 100
_UNDECIDED = ("", "?", "skip", "unsure")
_MENTION = Columns(
    {"entity_id": ["id", "entity"], "start": ["char_start"], "end": ["char_end"], "type": []}, []
)


def columns_for(record: type, file: File) -> Columns:
    return _PAIRS if record is Triple and file.pair_relation else COLUMNS[record]


def read(container: Container, record: type, file: File) -> Iterator[Any]:
    parse = _PARSERS[record]
    return parsed(container(file, columns_for(record, file)), partial(parse, file))


def headings_in(container: Container, record: type, file: File) -> tuple[list[str], list[str]]:
    """The headings that are read, and those that are not. Of JSON, only the first rows count."""
    used: list[str] = []
    seen: list[str] = []

    def note(own: Iterable[str], headings: Sequence[str]) -> None:
        used.extend(own)
        seen.extend(headings)

    columns = replace(columns_for(record, file), on_headings=note)
    deque(islice(container(file, columns), _FIRST_ROWS), maxlen=0)
    return used, [heading for heading in dict.fromkeys(seen) if heading and heading not in used]


def json_rows(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    return columns.rename(read_objects(file), file)


def json_map(file: File, columns: Columns) -> Iterator[Fields | Reject]:
    """One object from ids to names, or to objects of the other columns."""
    key = str(file.columns.get(columns.required[0], columns.required[0]))
    rows = (
        Fields(place, (value if isinstance(value, dict) else {"name": value}) | {key: member})
        for place, (member, value) in enumerate(read_members(file), 1)
    )
    return columns.rename(rows, file)


def _document(file: File, fields: Fields) -> Iterator[Document]:
    text, given = fields.text("text") or "", fields.values.get("mentions")
    if isinstance(given, str):  # JSON in a cell
        given = orjson.loads(given) if given else None
    mentions = None if given is None else [m for each in given for m in _mentions(each, text)]
    doc_id = (fields.text("id") or "").strip() or f"{file.name}:{fields.line}"
    yield Document(fields.line, doc_id, fields.text("title"), fields.text("url"), text, mentions)


def _mentions(given: dict[str, Any], text: str) -> list[Mention]:
    values = list(given.values())
    fields = Fields(0, {c: values[at] for c, at in _MENTION.match(list(given), {}).items()})
    start, end = fields.offset("start"), fields.offset("end")
    if end > len(text) or not text[start:end].strip():
        raise ValueError(f"the mention at {start} to {end} covers no word of the text")
    ids = listed_ids(fields.text("entity_id") or "")
    return [Mention(entity_id, start, end, fields.text("type")) for entity_id in ids]


def _triple(file: File, fields: Fields) -> list[Triple | Reject]:
    head, tail = canonical_id(fields.required("head")), canonical_id(fields.required("tail"))
    if file.pair_relation and "relation" not in fields.values:
        relation = canonical_id(file.pair_relation)
    else:
        relation = canonical_id(fields.required("relation"))
    if reason := no_fact(relation, tail):
        return [Reject(fields.line, reason, is_expected=True)]
    return [Triple(fields.line, head, relation, tail)]


def _entity(file: File, fields: Fields) -> Iterator[Entity | Reject]:
    entity_id, name = canonical_id(fields.required("id")), fields.required("name")
    aliases, description = fields.listed("aliases"), fields.text("description")
    if name[0] == '"' and (tagged := literal(name)):  # as in a SPARQL result
        name, tag = tagged
        if not is_in_language(tag, file.language):
            yield Reject(fields.line, f"the name is not in {file.language}", is_expected=True)
            return
        cell = _untagged(fields.values.get("aliases"))
        aliases = [*map(_untagged, fields._replace(values={"aliases": cell}).listed("aliases"))]
        description = _untagged(description)
    types = [*map(canonical_id, fields.listed("types"))]
    page = page_title(fields.text("page"))
    yield Entity(fields.line, entity_id, name, aliases, description, types, page)


def _untagged(value: Any) -> Any:
    found = isinstance(value, str) and literal(value)
    return found[0] if found else value


def _relation(file: File, fields: Fields) -> Iterator[Relation]:
    relation, name = canonical_id(fields.required("relation")), _untagged(fields.text("name"))
    # NYT10's id file starts with a count, and then gives each relation a number, not a name.
    if not (relation.isdigit() and fields.line == 1 and name is None):
        name = relation if name is None or name.isdigit() else name
        heads, tails = ([*map(canonical_id, fields.listed(c))] for c in ("head_type", "tail_type"))
        phrase = fields.text("phrase")
        yield Relation(fields.line, relation, name, heads, tails, phrase and checked_phrase(phrase))


def _instance(file: File, fields: Fields) -> Iterator[Instance]:
    """DeepKE's layout: each entity's name and where it starts. Without offsets, names are found."""
    text, written = fields.text("text") or fields.required("text"), fields.required("relation")
    head, tail = fields.required("head"), fields.required("tail")

    def span(role: str, name: str) -> tuple[int, int]:
        start = fields.offset(f"{role}_offset")
        return checked_span(text, start, start + len(name), name)

    if "head_offset" in fields.values or "tail_offset" in fields.values:
        head_span, tail_span = span("head", head), span("tail", tail)
    else:
        head_span, tail_span = find_pair(text, head, tail)
    yield Instance(
        fields.line,
        text,
        canonical_id(fields.text("head_id") or head),
        *head_span,
        canonical_id(fields.text("tail_id") or tail),
        *tail_span,
        label(written),
        fields.text("id"),
        written,
    )


def _verdict(file: File, fields: Fields) -> Iterator[Verdict]:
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
        canonical_id(relation),
        canonical_id(tail),
        _VERDICTS[word],
        fields.text("note"),
        str(fields.values.get("audit") or "").lower() not in ("", "0", "false", "no"),
    )


_PARSERS: dict[type, Callable[[File, Fields], Iterable[Any]]] = {
    Document: _document,
    Triple: _triple,
    Entity: _entity,
    Relation: _relation,
    Instance: _instance,
    Verdict: _verdict,
}
