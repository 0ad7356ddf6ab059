"""The statements of an N-Triples, Turtle or RDF/XML file."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyoxigraph as ox

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Reject
from relpipe.formats.streams import Line, Metered, decoded, open_content, read_lines

_LINES_AT_ONCE = 200
_DECLARATION = b"<!ENTITY"
_PLAIN_DECLARATION = re.compile(rb"""<!ENTITY\s+[\w.-]+\s+("[^"&]{0,300}"|'[^'&]{0,300}')""")


Statement = tuple[int, Any, str, Any]
"""A line, the subject, the predicate's IRI, and the object."""


def n_triples(file: File) -> Iterator[Statement | Reject]:
    lines = (line for line in read_lines(file) if line.text.lstrip()[:1] not in ("", "#"))
    while some := list(islice(lines, _LINES_AT_ONCE)):
        yield from _statements_on(some)


def turtle(file: File) -> Iterator[Statement]:
    with open_content(file) as content, decoded(content, newline="") as text:
        yield from _streamed(_Utf8(text), content, ox.RdfFormat.TURTLE)


def rdf_xml(file: File) -> Iterator[Statement]:
    with open_content(file) as content:
        yield from _streamed(_WithoutNestedEntities(content), content, ox.RdfFormat.RDF_XML)


def _statements_on(lines: list[Line]) -> list[Statement | Reject]:
    """Many lines parse faster than one, but a bad line must reject only itself."""
    try:
        quads = list(ox.parse("\n".join(line.text for line in lines), ox.RdfFormat.N_TRIPLES))
        return [
            (line.number, quad.subject, quad.predicate.value, quad.object)
            for line, quad in zip(lines, quads, strict=True)
        ]
    except (SyntaxError, ValueError, MemoryError) as error:
        if len(lines) == 1:
            return [Reject(lines[0].number, f"not N-Triples: {_cause(error)}")]
    return [found for line in lines for found in _statements_on([line])]


def _streamed(source: Any, content: Metered, syntax: ox.RdfFormat) -> Iterator[Statement]:
    content.start_record()
    try:
        for place, quad in enumerate(ox.parse(source, syntax, base_iri="file:///"), 1):
            content.record_start = content.position
            yield place, quad.subject, quad.predicate.value, quad.object
    except (SyntaxError, MemoryError) as error:  # The parser has its own limit on one token.
        line = f" line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise UserError(f"{content.file.uri}{line}: not {syntax.name}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return re.sub(r"^Parser error .*?: ", "", str(error.args[0]))


class _Utf8:
    """Text as the bytes that the parser asks for, which it cannot get from text past ASCII."""

    def __init__(self, text: io.TextIOWrapper) -> None:
        self.text, self.waiting = text, io.BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self.waiting.read(size)):
            self.waiting = io.BytesIO(self.text.read(1 << 16).encode())
            data = self.waiting.read(size)
        return data


class _WithoutNestedEntities:
    """OWL files abbreviate IRIs with XML entities. Nested ones could fill the memory."""

    def __init__(self, content: Metered) -> None:
        self.content, self.last_bytes = content, b""
        self.start = io.BytesIO(content.read(1 << 16) or b"")
        self.allowed = len(_PLAIN_DECLARATION.findall(self.start.getvalue()))

    def read(self, size: int) -> bytes:
        data = self.start.read(size) or self.content.read(size) or b""
        joined = self.last_bytes + data
        self.last_bytes = joined[1 - len(_DECLARATION) :]
        self.allowed -= joined.count(_DECLARATION)
        if self.allowed < 0:
            raise UserError(
                f"{self.content.file.uri}: declares an XML entity that is nested, external or "
                "over 300 characters long; convert the file to Turtle"
            )
        return data
