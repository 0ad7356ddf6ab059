"""The files of a lake, in a folder or under a prefix on S3."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import fsspec

from relpipe.errors import UserError


@dataclass(frozen=True)
class Store:
    """Names are relative to `root`. A file is written whole or not at all."""

    root: str

    @property
    def is_local(self) -> bool:
        return "://" not in self.root

    @property
    def system(self) -> Any:
        if self.is_local:
            return fsspec.filesystem("file")
        try:
            return fsspec.filesystem("s3", use_listings_cache=False)
        except ImportError:
            raise UserError(f"{self.root} needs s3fs: install relpipe's `s3` extra") from None

    def uri(self, name: str) -> str:
        return f"{self.root}/{name}"

    def at(self, folder: str) -> "Store":
        return Store(self.uri(folder))

    def exists(self, name: str) -> bool:
        return self.system.exists(self.uri(name))

    def modified(self, name: str) -> datetime:
        return self.system.modified(self.uri(name))

    def open(self, name: str) -> IO[bytes]:
        return self.system.open(self.uri(name), "rb")

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self.system.cat_file(self.uri(name))
        return None

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name) or "null")

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value).encode())

    def write(self, name: str, content: bytes | Path) -> None:
        """Given a path, copy that local file."""
        if not self.is_local:
            if isinstance(content, Path):
                self.system.put_file(str(content), self.uri(name))
            else:
                self.system.pipe_file(self.uri(name), content)
            return
        file = Path(self.uri(name))
        partial = file.with_name(f".{secrets.token_hex(8)}.partial")
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            if isinstance(content, Path):
                shutil.copyfile(content, partial)
            else:
                partial.write_bytes(content)
            with partial.open("rb") as written:
                os.fsync(written.fileno())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of every file below `folder`, by its name relative to `folder`."""
        prefix = self.system._strip_protocol(self.uri(folder)).rstrip("/") + "/"
        found = self.system.find(self.uri(folder), detail=True)
        return {
            path.removeprefix(prefix): about["size"]
            for path, about in found.items()
            if path.startswith(prefix) and not path.endswith("/")
        }

    def entries(self, folder: str) -> list[str]:
        with suppress(FileNotFoundError):
            paths = self.system.ls(self.uri(folder), detail=False)
            return sorted(path.rstrip("/").rpartition("/")[2] for path in paths)
        return []

    def remove(self, name: str) -> None:
        """Remove a file or a whole folder, if it exists."""
        with suppress(FileNotFoundError):
            if self.is_local and Path(self.uri(name)).is_dir():
                shutil.rmtree(self.uri(name))
            elif self.is_local:
                Path(self.uri(name)).unlink()
            else:
                self.system.rm(self.uri(name), recursive=True)

    def local(self, name: str) -> Path:
        """The local path of a file or folder that never changes. From S3 it is fetched once."""
        if self.is_local:
            return Path(self.uri(name))
        copy = Path(_downloads().name, fingerprint(self.root), name)
        if not copy.exists():
            for inner in [f"/{each}" for each in self.sizes(name)] or [""]:
                Path(f"{copy}{inner}").parent.mkdir(parents=True, exist_ok=True)
                self.system.get_file(self.uri(name + inner), f"{copy}{inner}")
        return copy

    @contextmanager
    def borrowed(self, names: Sequence[str]) -> Iterator[list[str]]:
        """The files' local paths. Copies from S3 are deleted afterwards."""
        uris = [*map(self.uri, names)]
        if self.is_local:
            yield uris
            return
        with TemporaryDirectory(prefix="relpipe-") as folder:
            copies = [f"{folder}/{number}{Path(uri).suffix}" for number, uri in enumerate(uris)]
            for uri, copy in zip(uris, copies, strict=True):
                self.system.get_file(uri, copy)
            yield copies


def fingerprint(*values: Any) -> str:
    """A short hash of JSON values and config sections."""
    written = json.dumps(values, sort_keys=True, default=lambda section: section.model_dump())
    return hashlib.sha256(written.encode()).hexdigest()[:20]


@cache
def _downloads() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="relpipe-")
