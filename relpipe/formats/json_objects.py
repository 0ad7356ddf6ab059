"""JSON objects: one to a line, in an array, or as the values of one object."""

import re
from collections.abc import Iterator
from typing import IO, Any

import ijson
import orjson

from relpipe.errors import UserError
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.records import Reject
from relpipe.formats.streams import Metered, decoded, open_content, opening, read_lines

_MAX_DEPTH = 2000


def read_objects(file: File) -> Iterator[Fields | Reject]:
    """Line by line where the file allows it, so that a bad line rejects only itself."""
    if has_object_lines(file):
        return read_object_lines(file)
    if opening(file).startswith("["):
        values = _streamed(file, ijson.items, "item")
    else:
        values = _streamed(file, ijson.items, "", multiple_values=True)
    return (_as_fields(place, value) for place, value in enumerate(values, 1))


def has_object_lines(file: File) -> bool:
    """As against an array, or objects that are spread over lines."""
    return not re.match(r"\[|\{\s*\n", opening(file))


def read_object_lines(file: File) -> Iterator[Fields | Reject]:
    """An object to a line. The lines may have been cut from an array, with its commas."""
    for number, text in read_lines(file):
        text = text.rstrip(", \t")
        if text not in ("", "[", "]") and not text.isspace():
            try:
                yield _as_fields(number, orjson.loads(text))
            except orjson.JSONDecodeError as error:
                yield Reject(number, f"not valid JSON: {error.msg}")


def read_members(file: File) -> Iterator[tuple[str, Any]]:
    """The keys and values of a file that is one object."""
    return _streamed(file, ijson.kvitems, "")


def _as_fields(line: int, value: Any) -> Fields | Reject:
    if isinstance(value, dict):
        return Fields(line, value)
    return Reject(line, "expected a JSON object")


def _streamed(file: File, parse: Any, prefix: str, **options: bool) -> Iterator[Any]:
    count = 0
    with open_content(file) as content, decoded(content, newline="") as text:
        source = _Shallow(content, text)
        try:
            for value in parse(source, prefix, use_float=True, **options):
                count += 1
                source.start_record()
                yield value
        except (ijson.JSONError, UnicodeEncodeError) as error:
            cause = str(error).partition("\n")[0].removeprefix("b'").partition("\\n")[0]
            raise UserError(f"{file.uri}: not valid JSON after record {count}: {cause}") from None


class _Shallow:
    """Refuses deep nesting, as the parser's memory grows with the square of the depth."""

    def __init__(self, content: Metered, text: IO[str]) -> None:
        self.content, self.text = content, text
        self.start_record()

    def start_record(self) -> None:
        self.content.start_record()
        self.unclosed = 0  # Brackets inside earlier records' strings must not add up.

    def read(self, size: int) -> bytes:
        data = self.text.read(min(size, 4096)).encode()
        opened, closed = (data.count(a) + data.count(b) for a, b in (b"[{", b"]}"))
        self.unclosed += opened - closed
        if self.unclosed > _MAX_DEPTH:
            raise UserError(f"{self.content.file.uri}: JSON nested over {_MAX_DEPTH} deep")
        return data
