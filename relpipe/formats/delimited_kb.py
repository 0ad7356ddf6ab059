"""A KB's triples, entities and relations as delimited files."""

from collections.abc import Iterator

from relpipe.formats.delimited import Columns, read_rows
from relpipe.formats.files import File
from relpipe.formats.records import Entity, Reject, Relation, Triple

_TRIPLE: Columns = {
    "head": ["head_id", "subject", "source", "h", "s"],
    "relation": ["predicate", "property", "rel", "r", "p"],
    "tail": ["tail_id", "object", "target", "t", "o"],
}
_ENTITY: Columns = {
    "id": ["entity_id", "entity"],
    "name": ["label", "title"],
    "aliases": ["alias", "alternatives", "synonyms"],
    "description": [],
}
_RELATION: Columns = {"relation": ["predicate", "property", "id"], "name": ["label"]}


def read_triples(file: File) -> Iterator[Triple | Reject]:
    for row in read_rows(file, _TRIPLE, required=3):
        if isinstance(row, Reject):
            yield row
        else:
            yield Triple(row.line, *(row.values[column] for column in _TRIPLE))


def read_entities(file: File) -> Iterator[Entity | Reject]:
    for row in read_rows(file, _ENTITY, required=2):
        if isinstance(row, Reject):
            yield row
        else:
            entity_id, name, aliases, description = (row.values[column] for column in _ENTITY)
            others = [alias.strip() for alias in aliases.split("|") if alias.strip()]
            yield Entity(row.line, entity_id, name, others, description or None)


def read_relations(file: File) -> Iterator[Relation | Reject]:
    for row in read_rows(file, _RELATION, required=1):
        if isinstance(row, Reject):
            yield row
        else:
            relation = row.values["relation"]
            yield Relation(row.line, relation, row.values["name"] or relation)
