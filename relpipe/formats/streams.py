"""Reading a file's bytes and lines, within limits, for every format alike."""

import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

import fsspec
from fsspec.compression import compr
from fsspec.utils import compressions, infer_compression
from isal.igzip_lib import IsalError

from relpipe.errors import UserError
from relpipe.formats.files import File

MAX_RECORD_CHARACTERS = 20_000_000
MAX_EXPANSION = 500
"""Text compresses about fourfold, and RDF fortyfold. Far past that, a file is a bomb."""
_DAMAGED = (OSError, EOFError, zlib.error, IsalError, lzma.LZMAError, zipfile.BadZipFile, ZstdError)


class Line(NamedTuple):
    number: int
    text: str  # without its line break


class Metered(io.RawIOBase):
    """Decompressed bytes. A parser that streams them calls `start_record` before each record."""

    def __init__(self, file: File, stored: IO[bytes], content: IO[bytes]) -> None:
        self.file, self.stored, self.content = file, stored, content
        self.name = file.name
        start, stop, first_line = file.piece or (0, sys.maxsize, 1)
        if start:
            content.seek(start)
        self.position, self.size, self.line_breaks = 0, stop - start, first_line - 1
        self.record_start: int | None = None

    def start_record(self) -> None:
        self.record_start = self.position

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.content.read(min(len(buffer), self.size - self.position))
        self.position += len(data)
        self.line_breaks += data.count(b"\n")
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
        # With many small files, fsspec would take longer than the reading.
        system, path = fsspec.url_to_fs(file.uri) if "://" in file.uri else (io, file.uri)
        with system.open(path, "rb") as stored:
            yield stored
    except _DAMAGED as error:  # type: ignore[misc]  # isal's stub has an instance.
        raise UserError(f"{file.uri}: cannot be read: {error}") from None


@contextmanager
def open_content(file: File) -> Iterator[Metered]:
    compression = infer_compression(file.uri.lower())
    with open_stored(file) as stored:
        if compression == "zip" and len(zipfile.ZipFile(stored).namelist()) != 1:
            raise UserError(f"{file.uri}: a zip archive must hold exactly one file; unpack it")
        yield Metered(file, stored, compr[compression](stored, mode="r"))


@contextmanager
def decoded(content: Metered, newline: str | None = None) -> Iterator[io.TextIOWrapper]:
    """The content as text. Bytes that do not fit the file's encoding stop the run."""
    file = content.file
    try:
        yield io.TextIOWrapper(content, _codec(file), newline=newline)
    except UnicodeError as error:
        rest = error.object[error.start :] if isinstance(error, UnicodeDecodeError) else b""
        line = 1 + content.line_breaks - rest.count(b"\n")
        raise UserError(f"{file.uri} line {line}: {wrong_encoding(file)}") from None


def read_text(file: File) -> str:
    """A file that is one record, with its line breaks as they are."""
    with open_content(file) as content, decoded(content, newline="") as stream:
        text = stream.read(MAX_RECORD_CHARACTERS)
    if len(text) == MAX_RECORD_CHARACTERS:
        raise UserError(too_long(file))
    return text


def read_lines(file: File) -> Iterator[Line]:
    return chain.from_iterable(_runs_of_lines(file))


def _runs_of_lines(file: File) -> Iterator[Iterator[Line]]:
    """Splitting much text at once is several times faster than reading line by line."""
    with open_content(file) as content, decoded(content) as stream:
        number = 1 + content.line_breaks
        while text := stream.read(1 << 16):
            texts = (text + stream.readline(MAX_RECORD_CHARACTERS)).removesuffix("\n").split("\n")
            if len(texts[-1]) >= MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, number + len(texts) - 1))
            yield map(partial(tuple.__new__, Line), enumerate(texts, number))
            number += len(texts)


def read_blocks(file: File) -> Iterator[list[Line]]:
    """The runs of lines between empty ones."""
    block: list[Line] = []
    size = 0
    for line in read_lines(file):
        if line.text.strip():
            block.append(line)
            size += len(line.text)
            if size > MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, block[0].number))
        elif block:
            yield block
            block, size = [], 0
    if block:
        yield block


def opening(file: File) -> str:
    """The start of the file, to recognise its format by."""
    with open_content(file._replace(piece=None)) as content:
        text = (content.read(1 << 16) or b"").decode(errors="replace", encoding=_codec(file))
    return (re.sub("\r\n?", "\n", text) if "\r" in text else text).lstrip()


def suffix(file: File) -> str:
    """In lower case: `.csv` for a.CSV, a.csv.gz, a.csv.1, and a zip archive that holds a.csv."""
    name = file.uri
    if name.lower().endswith(".zip"):
        with open_stored(file) as stored:
            name = zipfile.ZipFile(stored).namelist()[0]
    _, *endings = name.lower().rpartition("/")[2].split(".")
    endings = [each for each in endings if each not in compressions and not each.isdigit()]
    return f".{endings[-1]}" if endings else ""


def too_long(file: File, line: int | None = None) -> str:
    place = f" line {line}" if line else ""
    return f"{file.uri}{place}: over {MAX_RECORD_CHARACTERS:,} characters in one record"


def wrong_encoding(file: File) -> str:
    cause = f"not {file.encoding.upper()} text"
    if not file.section:
        return f"{cause}; save the file as UTF-8"
    return f"{cause}; set {file.key('encoding')} to its encoding, such as cp1252 or utf-16"


def _codec(file: File) -> str:
    return "utf-8-sig" if file.encoding == "utf-8" else file.encoding  # drops a byte-order mark
