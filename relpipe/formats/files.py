"""Finding input files and reading their lines, for every format alike."""

import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from glob import has_magic
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import fsspec
from fsspec.utils import infer_compression

from relpipe.errors import UserError
from relpipe.formats.records import Reject

MAX_RECORD_CHARACTERS = 20_000_000


class File(NamedTuple):
    uri: str
    name: str  # relative to the path that the config gave, so it survives a move
    size: int = 0


class Line(NamedTuple):
    number: int
    text: str  # without its line break


def find_files(paths: Sequence[str], key: str) -> list[File]:
    """The files that the config's `key` names. Hidden and `_SUCCESS`-like files are left out."""
    files: dict[str, File] = {}
    for path in paths:
        try:
            found = list(_files_at(path))
        except (OSError, ImportError, ValueError) as error:
            raise UserError(f"{key}: {path} cannot be listed: {error}") from None
        if not found:
            raise UserError(f"{key}: no file at {path}")
        files |= {file.uri: file for file in found}
    return sorted(files.values())


def _files_at(path: str) -> Iterator[File]:
    system, root = fsspec.url_to_fs(path)
    matches = system.glob(root) if has_magic(root) and not system.exists(root) else [root]
    base = PurePosixPath(root).parent
    while matches != [root] and has_magic(str(base)):
        base = base.parent
    for match in matches:
        for found, details in system.find(match, detail=True).items():
            name = PurePosixPath(found).relative_to(base)
            below_match = PurePosixPath(found).relative_to(match).parts
            if not any(part.startswith((".", "_")) for part in below_match):
                uri = system.unstrip_protocol(found) if "://" in path else found
                yield File(uri, str(name), details["size"])


@contextmanager
def open_bytes(file: File, mode: str = "rb", **text_options: str) -> Iterator[IO]:
    """Open and decompress a file. A failure while it is read names the file too."""
    try:
        system, path = fsspec.url_to_fs(file.uri)
        compression = infer_compression(file.uri.lower())
        with fsspec.core.OpenFile(system, path, mode, compression, **text_options) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise UserError(f"{file.uri}: cannot be read: {error}") from None


def read_lines(file: File) -> Iterator[Line | Reject]:
    """Every line of a UTF-8 file. One with other bytes in it is rejected, not guessed at."""
    with open_bytes(file, "rt", encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, text in enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS), ""), 1):
            if len(text) == MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, number))
            if "\0" in text or not (text.isascii() or _is_decoded(text)):
                yield Reject(number, "not UTF-8 text; save the file as UTF-8")
            else:
                yield Line(number, text.rstrip("\n"))


def first_text(file: File) -> str:
    """The first line with something on it, to recognise the format by."""
    with open_bytes(file, "rt", encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(65536).lstrip().partition("\n")[0]


def too_long(file: File, line: int) -> str:
    return f"{file.uri} line {line}: over {MAX_RECORD_CHARACTERS:,} characters in one record"


def _is_decoded(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
