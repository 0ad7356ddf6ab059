"""Finding the files that a config's paths name."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping, Sequence
from glob import has_magic
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import Any, NamedTuple

import fsspec

from relpipe.errors import UserError, without_uri_secrets


class File(NamedTuple):
    uri: str
    name: str  # relative to the path that the config gave, so it survives a move
    size: int = 0
    is_delta: bool = False  # a whole table
    columns: Mapping[str, str] = MappingProxyType({})  # the file's own names for some columns
    language: str = "en"  # of the labels to take
    stamp: str | None = None  # changes whenever the content does; None if nothing would tell

    @property
    def source(self) -> str:
        """As the tables name it."""
        return without_uri_secrets(self.uri)

    @property
    def suffixes(self) -> list[str]:
        return PurePosixPath(self.uri.lower()).suffixes


def find_files(
    paths: Sequence[str], key: str, columns: Mapping[Any, str] | None = None, language: str = "en"
) -> list[File]:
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
    options = {"columns": dict(columns or {}), "language": language}
    return [files[uri]._replace(**options) for uri in sorted(files)]  # type: ignore[arg-type]


def stamps(files: Sequence[File]) -> list[str]:
    """Equal between two runs only if the files are unchanged."""
    return [f"{file.source} {file.stamp or secrets.token_hex()}" for file in files]


def _files_at(path: str) -> Iterator[File]:
    system, root = fsspec.url_to_fs(path)
    matches = system.glob(root) if has_magic(root) and not system.exists(root) else [root]
    base = PurePosixPath(root).parent
    while matches != [root] and has_magic(str(base)):
        base = base.parent

    def file(found: str, parts: list[dict[str, Any]], is_delta: bool = False) -> File:
        uri = system.unstrip_protocol(found) if "://" in path else found
        name, size = str(PurePosixPath(found).relative_to(base)), sum(p["size"] or 0 for p in parts)
        return File(uri, name, size, is_delta, stamp=_stamp(parts))

    for match in matches:
        system.invalidate_cache(match)
        about = system.find(match, detail=True)
        # A Delta table's folder also holds the files of its old versions.
        tables = {found.split("/_delta_log/")[0] for found in about if "/_delta_log/" in found}
        for table in tables:
            inside = sorted(found for found in about if found.startswith(f"{table}/"))
            yield file(table, list(map(about.pop, inside)), is_delta=True)
        for found, details in about.items():
            below_match = PurePosixPath(found).relative_to(match).parts
            if not any(part.startswith((".", "_")) for part in below_match):
                yield file(found, [details])


def _stamp(parts: list[dict[str, Any]]) -> str | None:
    """`created` is a local file's ctime, which moves even if a copy keeps the old mtime."""
    for about in parts:
        if about.get("islink"):
            target = Path(about["name"]).stat()
            about |= {"mtime": target.st_mtime, "created": target.st_ctime}
    marks = [[about.get(key) for key in ("mtime", "created", "ETag", "etag")] for about in parts]
    if not all(map(any, marks)):
        return None
    return hashlib.sha256(repr((marks, [p["size"] for p in parts])).encode()).hexdigest()[:16]
