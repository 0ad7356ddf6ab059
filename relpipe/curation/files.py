"""Writing files for other programs."""

import csv
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from relpipe.errors import UserError
from relpipe.formats.cells import defused


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yield a temporary path, which atomically replaces `file` if the block succeeds.

    `file` keeps its permissions. If it is a symbolic link, the link's target is replaced.
    """
    target = Path(os.path.realpath(file))
    partial = target.with_name(f".{secrets.token_hex(4)}-{file.name}")
    try:
        if file.exists() and not file.is_file():  # such as /dev/stdout
            yield file
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            if target.exists():
                partial.touch(0o600)
            yield partial
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(f"{file} cannot be written: {error.strerror}") from None


@contextmanager
def text_file(file: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    with replacing(file) as partial, partial.open("w", encoding=encoding, newline="") as stream:
        yield stream


def write_csv(stream: IO[str], columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> int:
    """Write CSV with spreadsheet formulas escaped, and return the number of rows."""
    # `csv` only quotes a cell with a lone CR if rows end in CRLF, so write CRLF and convert to LF.
    lines = SimpleNamespace(write=lambda row: stream.write(row.removesuffix("\r\n") + "\n"))
    writer, written = csv.writer(lines), 0
    writer.writerow(map(defused, columns))
    for row in rows:
        writer.writerow(map(_cell, row))
        written += 1
    return written


def as_json(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, default=lambda v: float(v) if isinstance(v, Decimal) else str(v)
    )


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return defused(value)
    return as_json(value) if isinstance(value, bool | list | dict) else value
