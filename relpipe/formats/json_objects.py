"""JSON objects: one to a line, in an array, or as the values of one object."""

import re
from collections.abc import Iterator
from typing import Any

import ijson
import orjson

from relpipe.errors import UserError
from relpipe.formats.fields import Fields
from relpipe.formats.files import File
from relpipe.formats.records import Reject
from relpipe.formats.streams import open_content, opening, read_lines


def read_objects(file: File) -> Iterator[Fields | Reject]:
    """Lines where the file has them, as a bad line then spoils only itself."""
    start = opening(file)
    if start.startswith("["):
        rows = enumerate(_streamed(file, ijson.items, "item"), 1)
    elif re.match(r"\{\s*\n", start):  # objects that are spread over lines
        rows = enumerate(_streamed(file, ijson.items, "", multiple_values=True), 1)
    else:
        rows = _lines(file)
    for line, value in rows:
        if isinstance(value, Reject):
            yield value
        else:
            yield (
                Fields(line, value)
                if isinstance(value, dict)
                else Reject(line, "expected a JSON object")
            )


def read_members(file: File) -> Iterator[tuple[str, Any]]:
    """The keys and values of a file that is one object."""
    return _streamed(file, ijson.kvitems, "")


def _lines(file: File) -> Any:
    for line in read_lines(file):
        if isinstance(line, Reject):
            yield line.line, line
        elif line.text.strip():
            try:
                yield line.number, orjson.loads(line.text)
            except orjson.JSONDecodeError as error:
                yield line.number, Reject(line.number, f"not valid JSON: {error.msg}")


def _streamed(file: File, parse: Any, prefix: str, **options: bool) -> Iterator[Any]:
    count = 0
    with open_content(file) as content:
        content.record_start = 0
        try:
            for value in parse(_Shallow(content), prefix, use_float=True, **options):
                count, content.record_start = count + 1, content.position
                yield value
        except (ijson.JSONError, UnicodeDecodeError) as error:
            cause = str(error).partition("\n")[0].removeprefix("b'").partition("\\n")[0]
            raise UserError(
                f"{file.uri}: not valid UTF-8 JSON after record {count}: {cause}"
            ) from None


class _Shallow:
    """Refuses deep nesting, as the parser's memory grows with the square of the depth."""

    _MAX_UNCLOSED = 2000

    def __init__(self, content: Any) -> None:
        self.content, self.unclosed = content, 0

    def read(self, size: int) -> bytes:
        data = self.content.read(min(size, 4096))
        opened, closed = (data.count(a) + data.count(b) for a, b in (b"[{", b"]}"))
        self.unclosed += opened - closed
        if self.content.record_start == self.content.position - len(data):
            self.unclosed = (
                opened - closed
            )  # Brackets inside earlier records' strings do not add up.
        if self.unclosed > self._MAX_UNCLOSED:
            raise UserError(f"{self.content.file.uri}: JSON nested over {self._MAX_UNCLOSED} deep")
        return data
