"""Finding the files that a config's paths name."""

from collections.abc import Iterator, Mapping, Sequence
from glob import has_magic
from pathlib import PurePosixPath
from types import MappingProxyType
from typing import Any, NamedTuple

import fsspec

from relpipe.errors import UserError


class File(NamedTuple):
    uri: str
    name: str  # relative to the path that the config gave, so it survives a move
    size: int = 0
    is_delta: bool = False  # a whole table
    columns: Mapping[str, str] = MappingProxyType({})  # the file's own names for some columns
    language: str = "en"  # of the labels to take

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


def _files_at(path: str) -> Iterator[File]:
    system, root = fsspec.url_to_fs(path)
    matches = system.glob(root) if has_magic(root) and not system.exists(root) else [root]
    base = PurePosixPath(root).parent
    while matches != [root] and has_magic(str(base)):
        base = base.parent

    def file(found: str, size: int, is_delta: bool = False) -> File:
        uri = system.unstrip_protocol(found) if "://" in path else found
        return File(uri, str(PurePosixPath(found).relative_to(base)), size, is_delta)

    for match in matches:
        sizes = {found: about["size"] for found, about in system.find(match, detail=True).items()}
        # A Delta table's folder also holds the files of its old versions.
        tables = {found.split("/_delta_log/")[0] for found in sizes if "/_delta_log/" in found}
        for table in tables:
            inside = [found for found in sizes if found.startswith(f"{table}/")]
            yield file(table, sum(map(sizes.pop, inside)), is_delta=True)
        for found, size in sizes.items():
            below_match = PurePosixPath(found).relative_to(match).parts
            if not any(part.startswith((".", "_")) for part in below_match):
                yield file(found, size)
