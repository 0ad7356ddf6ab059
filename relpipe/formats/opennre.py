"""Aligned sentences as OpenNRE's JSON lines."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from relpipe.formats.files import File
from relpipe.formats.json_lines import lower_keys, optional_text, read_objects, required_text
from relpipe.formats.records import Instance, Reject


def read_instances(file: File) -> Iterator[Instance | Reject]:
    return read_objects(file, _instance)


def _instance(line: int, fields: dict[str, Any]) -> Instance:
    tokens = fields.get("token")
    starts: Sequence[int]
    if tokens is None:
        text = required_text(fields, "text", "token")
        starts, gap = range(len(text) + 1), 0
    elif isinstance(tokens, list) and set(map(type, tokens)) == {str}:
        text = " ".join(tokens)
        starts, gap = [0, *accumulate(len(token) + 1 for token in tokens)], 1
    else:
        raise ValueError('"token" must be a list of strings')

    def entity(key: str) -> tuple[str, int, int]:
        mention = lower_keys(fields.get(key) or {})
        match mention.get("pos"):
            case [int(first), int(stop)] if 0 <= first < stop < len(starts):
                start, end = starts[first], starts[stop] - gap
            case _:
                raise ValueError(f'"{key}" needs a "pos" of [start, end) inside the sentence')
        if not text[start:end].strip():
            raise ValueError(f'the "pos" of "{key}" covers no word')
        return optional_text(mention, "id", "name") or text[start:end], start, end

    relation = required_text(fields, "relation").strip()
    is_na = relation.lower() in ("na", "n/a", "no_relation")
    return Instance(line, text, *entity("h"), *entity("t"), None if is_na else relation)
