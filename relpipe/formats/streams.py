"""Reading a file's bytes and lines, within limits, for every format alike."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import fsspec
from fsspec.compression import compr
from fsspec.utils import infer_compression

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Reject

MAX_RECORD_CHARACTERS = 20_000_000
MAX_EXPANSION = 500
"""Text compresses about fourfold, and RDF fortyfold. Far past that, a file is a bomb."""

NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"


class Line(NamedTuple):
    number: int
    text: str  # without its line break


class Metered(io.RawIOBase):
    """Decompressed bytes. A parser that streams them sets `record_start` after each record."""

    def __init__(self, file: File, stored: IO[bytes], content: IO[bytes]) -> None:
        self.file, self.stored, self.content = file, stored, content
        self.position = 0
        self.record_start: int | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.content.read(len(buffer))
        if self.position == 0:
            data = data.removeprefix(b"\xef\xbb\xbf")
        self.position += len(data)
        if self.position > max(MAX_RECORD_CHARACTERS * 1.5, MAX_EXPANSION * self.stored.tell()):
            raise UserError(f"{self.file.uri}: expands over {MAX_EXPANSION}-fold; unpack it first")
        if (
            self.record_start is not None
            and self.position - self.record_start > 4 * MAX_RECORD_CHARACTERS
        ):
            raise UserError(too_long(self.file))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_stored(file: File) -> Iterator[IO[bytes]]:
    """The bytes as they are stored. A failure while they are read names the file too."""
    try:
        system, path = fsspec.url_to_fs(file.uri)
        with system.open(path, "rb") as stored:
            yield stored
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise UserError(f"{file.uri}: cannot be read: {error}") from None


@contextmanager
def open_content(file: File) -> Iterator[Metered]:
    compression = infer_compression(file.uri.lower())
    with open_stored(file) as stored:
        if compression == "zip" and len(zipfile.ZipFile(stored).namelist()) != 1:
            raise UserError(f"{file.uri}: a zip archive must hold exactly one file; unpack it")
        yield Metered(file, stored, compr[compression](stored, mode="r"))


def read_lines(file: File) -> Iterator[Line | Reject]:
    """Every line of a UTF-8 file. One with other bytes in it is rejected, not guessed at."""
    with open_content(file) as content:
        stream = io.TextIOWrapper(io.BufferedReader(content, 1 << 18), "utf-8", "surrogateescape")
        for number, text in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(text) == MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, number))
            if (not text.isascii() or "\0" in text) and not _is_utf8(text):
                yield Reject(number, NOT_UTF8)
            else:
                yield Line(number, text.rstrip("\n"))


def read_blocks(file: File) -> Iterator[list[Line] | Reject]:
    """The runs of lines between empty ones. A bad line rejects its whole run."""
    block: list[Line] = []
    spoilt, size = None, 0
    for line in read_lines(file):
        if isinstance(line, Reject):
            spoilt = spoilt or line
        elif line.text.strip():
            block.append(line)
            size += len(line.text)
            if size > MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, block[0].number))
        elif block or spoilt:
            yield spoilt or block
            block, spoilt, size = [], None, 0
    if block or spoilt:
        yield spoilt or block


def opening(file: File) -> str:
    """The start of the file, to recognise its format by."""
    with open_content(file) as content:
        return (content.read(1 << 16) or b"").decode(errors="replace").lstrip()


def too_long(file: File, line: int | None = None) -> str:
    place = f" line {line}" if line else ""
    return f"{file.uri}{place}: over {MAX_RECORD_CHARACTERS:,} characters in one record"


def _is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return text.count("\0") < len(text) / 4  # UTF-16 decodes too, as every other character null.
