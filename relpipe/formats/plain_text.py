"""A text file as one document, or as several if it is very long."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from relpipe.formats.files import File
from relpipe.formats.records import Document
from relpipe.formats.streams import read_lines

PART_CHARACTERS = 1_000_000


def read_documents(file: File) -> Iterator[Document]:
    title = PurePosixPath(file.name).stem.removesuffix(".txt")
    for first, lines in _parts(file):
        doc_id = file.name if first == 1 else f"{file.name}:{first}"
        yield Document(first, doc_id, title, None, "\n".join(lines))


def _parts(file: File) -> Iterator[tuple[int, list[str]]]:
    lines: list[str] = []
    first, size = 1, 0
    for number, text in read_lines(file):
        if size >= PART_CHARACTERS:
            yield first, lines
            first, lines, size = number, [], 0
        lines.append(text.rstrip())
        size += len(text) + 1
    yield first, lines
