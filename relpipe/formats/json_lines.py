"""Files of one JSON object a line."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import orjson

from relpipe.formats.files import File, read_lines
from relpipe.formats.records import Reject

Record = TypeVar("Record")


def read_objects(
    file: File, parse: Callable[[int, dict[str, Any]], Record]
) -> Iterator[Record | Reject]:
    """Parse each object, with its keys lower-cased. A ValueError from `parse` rejects the line."""
    for line in read_lines(file):
        if isinstance(line, Reject):
            yield line
        elif line.text.strip():
            try:
                yield parse(line.number, lower_keys(orjson.loads(line.text)))
            except orjson.JSONDecodeError as error:
                yield Reject(line.number, f"not valid JSON: {error.msg}")
            except ValueError as error:
                yield Reject(line.number, str(error))


def lower_keys(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("expected a JSON object")
    return {key.lower(): item for key, item in value.items()}


def optional_text(fields: dict[str, Any], *keys: str) -> str | None:
    """The first of `keys` that has a value. Ids are often written as numbers."""
    for key in keys:
        value = fields.get(key)
        if isinstance(value, str | int) and not isinstance(value, bool):
            return str(value)
        if value is not None:
            raise ValueError(f'"{key}" must be a string')
    return None


def required_text(fields: dict[str, Any], *keys: str) -> str:
    value = optional_text(fields, *keys)
    if value is None:
        raise ValueError(f'no "{keys[0]}" field')
    return value
