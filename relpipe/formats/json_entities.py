"""Entities as JSON: one object keyed by entity id, or an object a line."""

from collections.abc import Iterator
from typing import Any

import ijson

from relpipe.errors import UserError
from relpipe.formats.files import File, open_bytes
from relpipe.formats.json_lines import lower_keys, optional_text, read_objects, required_text
from relpipe.formats.records import Entity, Reject


def read_entity_map(file: File) -> Iterator[Entity | Reject]:
    """Streams the file. With no lines to go by, an entity's `line` is its place in the object."""
    with open_bytes(file) as stream:
        if stream.read(3) != b"\xef\xbb\xbf":
            stream.seek(0)
        try:
            for place, (entity_id, fields) in enumerate(ijson.kvitems(stream, ""), 1):
                try:
                    named = {"name": fields} if isinstance(fields, str) else lower_keys(fields)
                    yield _entity(place, named | {"id": entity_id})
                except ValueError as error:
                    yield Reject(place, f"entity {entity_id}: {error}")
        except ijson.JSONError as error:
            raise UserError(f"{file.uri}: not valid JSON: {' '.join(str(error).split())}") from None


def read_entity_lines(file: File) -> Iterator[Entity | Reject]:
    return read_objects(file, _entity)


def _entity(line: int, fields: dict[str, Any]) -> Entity:
    aliases = fields.get("aliases") or fields.get("alternatives") or []
    if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
        raise ValueError("aliases must be a list of strings")
    entity_id, name = (
        required_text(fields, "id", "entity_id"),
        required_text(fields, "name", "label"),
    )
    return Entity(line, entity_id, name, aliases, optional_text(fields, "description"))
