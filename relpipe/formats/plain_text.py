"""A text file as one document, or as several if it is very long."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from relpipe.formats.files import File
from relpipe.formats.records import Document, Reject
from relpipe.formats.streams import Line, read_lines

PART_CHARACTERS = 1_000_000

# A long line that stops mid-sentence was wrapped; a short one is a heading or a list item.
_WRAP = re.compile(r"\n(?<=[^\n]{49}[^\s.!?:\"”。]\n)[ \t]*(?=\S)")


def read_documents(file: File) -> Iterator[Document | Reject]:
    """A line that is not UTF-8 rejects the part that it is in, which is then likely not text."""
    for first, lines in _parts(file):
        spoilt = next((line for line in lines if isinstance(line, Reject)), None)
        text = "\n".join(line.text.rstrip() for line in lines if isinstance(line, Line))
        doc_id = file.name if first == 1 else f"{file.name}:{first}"
        title = PurePosixPath(file.name).stem.removesuffix(".txt")
        yield spoilt or Document(first, doc_id, title, None, _WRAP.sub(" ", text))


def _parts(file: File) -> Iterator[tuple[int, list[Line | Reject]]]:
    lines: list[Line | Reject] = []
    first, size = 1, 0
    for line in read_lines(file):
        if size >= PART_CHARACTERS:
            yield first, lines
            first, lines, size = line[0], [], 0
        lines.append(line)
        size += len(line[1]) + 1
    yield first, lines
