"""Finding the files that a config's paths name."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from glob import has_magic
from pathlib import Path, PurePosixPath
from types import MappingProxyType
from typing import Any, NamedTuple

import fsspec

from relpipe.config import Corpus, TrainingCorpus
from relpipe.errors import UserError, without_uri_secrets

_TABLE = "table://"
_READERS = 2  # Raise this when a reader's records change, so that lakes read their files again.


class Piece(NamedTuple):
    """A range of a file's bytes or, in Parquet, of its row groups."""

    start: int
    stop: int
    first_line: int


class File(NamedTuple):
    """An input file, with the config's settings for reading it."""

    uri: str
    name: str  # relative to the path that the config gave, so it survives a move
    size: int = 0
    is_delta: bool = False  # a whole table
    stamp: str | None = None  # changes whenever the records may; None if that cannot be told
    section: str = ""  # of the config, such as `kb.entities`, for messages
    columns: Mapping[Any, int | str] = MappingProxyType({})  # a heading or position for some
    header: bool | None = None  # whether a table has one; None leaves that to the reader
    encoding: str = "utf-8"
    language: str = "en"  # of the labels to take
    pair_relation: str | None = None  # of the triples, if the file lists only heads and tails
    na_labels: Sequence[str] = ()  # further labels that mean no relation
    batches: Iterable[Any] | None = None  # a catalog table's rows, once Spark has fetched them
    table_columns: Mapping[str, str] | None = None  # headings, if it is a Delta table's data file
    piece: Piece | None = None  # if only that is to be read

    @property
    def source(self) -> str:
        """The URI as the tables store it, without credentials."""
        return without_uri_secrets(self.uri)

    def key(self, setting: str) -> str:
        """The config key that gives this file `setting`, for messages."""
        if not self.section.startswith("kb."):
            return f"{self.section}.{setting}".lstrip(".")
        is_per_input = setting in ("header", "encoding")
        return f"kb.{setting}" + (self.section.removeprefix("kb") if is_per_input else "")


def is_table(path: str) -> bool:
    """Whether it names a table of Spark's catalog. Such a `File` has the table's `name`."""
    return path.startswith(_TABLE)


def find_files(
    paths: Sequence[str], key: str, columns: Mapping[Any, Any] | None = None, **settings: Any
) -> list[File]:
    """The files that the config's `key` names. Hidden and `_SUCCESS`-like files are left out.

    `settings` are further fields of `File`.
    """
    files: dict[str, File] = {}
    for path in paths:
        try:
            found = list(_files_at(path))
        except (OSError, ImportError, ValueError) as error:
            raise UserError(f"{key}: {path} cannot be listed: {error}") from None
        if not found:
            raise UserError(f"{key}: no file at {path}")
        files |= {file.uri: file for file in found}
    settings["columns"] = dict(columns or {})
    return [
        file._replace(stamp=file.stamp and stamp_of(file.stamp, settings), **settings)
        for _, file in sorted(files.items())
    ]


def corpus_files(corpus: Corpus, name: str | None = None) -> list[File]:
    """`name` is the corpus's name in the tables. `model.unlabelled` has none."""
    if isinstance(corpus, TrainingCorpus):
        section = "corpus"
    else:
        section = f"score.corpora.{name}" if name else "model.unlabelled"
    settings = corpus.model_dump(include={"columns", "header", "encoding"})
    return find_files(corpus.paths, f"{section}.paths", section=section, **settings)


def stamps(files: Sequence[File]) -> list[str]:
    """Equal between two runs only if the files and their settings are unchanged."""
    return [f"{file.source} {file.stamp or secrets.token_hex()}" for file in files]


def stamp_of(*marks: Any) -> str:
    return _digest(*marks, _READERS)


def _files_at(path: str) -> Iterator[File]:
    if is_table(path):
        yield File(path, path.removeprefix(_TABLE))
        return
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
    return _digest(marks, [p["size"] for p in parts])


def _digest(*values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
