"""Documents as JSON lines, which WikiExtractor also writes."""

from collections.abc import Iterator
from typing import Any

from relpipe.formats.files import File
from relpipe.formats.json_lines import optional_text, read_objects, required_text
from relpipe.formats.records import Document, Reject


def read_documents(file: File) -> Iterator[Document | Reject]:
    def parse(line: int, fields: dict[str, Any]) -> Document:
        return Document(
            line,
            doc_id=optional_text(fields, "id", "doc_id") or f"{file.name}:{line}",
            title=optional_text(fields, "title"),
            url=optional_text(fields, "url"),
            text=required_text(fields, "text"),
        )

    return read_objects(file, parse)
