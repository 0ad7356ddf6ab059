"""WikiExtractor's <doc> form, which looks like XML but does not escape its text."""

import html
import re
from collections.abc import Iterator

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Document, Reject
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, Line, read_lines, too_long

# A title can hold quotes, so a value runs on to the quote before the next attribute.
_ATTRIBUTE = re.compile(r'\b(\w+)="(.*?)"(?=\s+\w+="|\s*>\s*$)')


def read_documents(file: File) -> Iterator[Document | Reject]:
    opening: Line | None = None
    body: list[str] = []
    size = 0
    for line in read_lines(file):
        if line.text.lstrip().startswith("<doc "):
            if opening:
                yield Reject(opening.number, "<doc> is never closed")
            opening, body, size = line, [], 0
        elif not opening:
            if line.text.strip():
                yield Reject(line.number, "text outside any <doc>")
        elif line.text.strip() == "</doc>":
            yield _document(opening, body)
            opening = None
        else:
            body.append(line.text)
            size += len(line.text) + 1
            if size > MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, opening.number))
    if opening:
        yield Reject(opening.number, "<doc> is never closed")


def _document(opening: Line, body: list[str]) -> Document | Reject:
    attributes = {
        key: html.unescape(value) for key, value in _ATTRIBUTE.findall(opening.text[:4096])
    }
    if not attributes.get("id"):
        return Reject(opening.number, "<doc> has no id")
    title = attributes.get("title")
    if body and html.unescape(body[0].strip()) == title:
        body = body[1:]
    text = "\n".join(body).strip()
    return Document(opening.number, attributes["id"], title, attributes.get("url"), text)
