"""A text file as one document."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Document, Reject
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, read_lines, too_long

# A long line that stops mid-sentence was wrapped; a short one is a heading or a list item.
_WRAP = re.compile(r"(?<=[^\n]{49}[^\s.!?:\"”。])[ \t]*\n[ \t]*(?=\S)")


def read_documents(file: File) -> Iterator[Document | Reject]:
    lines: list[str] = []
    size = 0
    for line in read_lines(file):
        if isinstance(line, Reject):
            yield line
            return
        lines.append(line.text.rstrip())
        size += len(line.text) + 1
        if size > MAX_RECORD_CHARACTERS:
            raise UserError(too_long(file, 1))
    title = PurePosixPath(file.name).stem.removesuffix(".txt")
    yield Document(1, file.name, title, None, _WRAP.sub(" ", "\n".join(lines)))
