"""Cutting a large file into pieces that tasks read apart, with the whole file's line numbers."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from fsspec.utils import infer_compression

from relpipe.formats.columnar import opened_parquet
from relpipe.formats.files import File, Piece
from relpipe.formats.json_objects import has_object_lines
from relpipe.formats.readers import format_of
from relpipe.formats.streams import open_stored

Stretch = tuple[File, int, int]
"""A file, and about where a piece of it starts and stops."""

_BLOCK = 1 << 20


def pieces(
    files: Sequence[File],
    record: type,
    format_name: str | None,
    size: int,
    measured: Callable[[list[Stretch]], list[tuple[int, int]]],
) -> list[File]:
    """Parquet and plain JSON lines are cut. `measured` gives `measure` of each stretch."""
    found, stretches = list[File](), list[Stretch]()
    for file in files:
        kind = format_of(file, record, format_name).name if file.size >= 2 * size else None
        if kind == "parquet":
            found += _row_groups(file, size)
        elif kind == "jsonl" and _has_plain_lines(file):
            stretches += [(file, at, at + size) for at in range(0, file.size, size)]
        else:
            found.append(file)
    start = line = 0
    for (file, at, _), (stop, n_lines) in zip(
        stretches, measured(stretches) if stretches else [], strict=True
    ):
        start, line = (start, line) if at else (0, 1)
        if stop > start:
            found.append(file._replace(piece=Piece(start, stop, line), size=stop - start))
        start, line = stop, line + n_lines
    return found


def measure(stretch: Stretch) -> tuple[int, int]:
    """With both ends moved on to the start of a line, return the stop and the number of lines."""
    file, start, stop = stretch
    with open_stored(file) as stored:

        def line_start(place: int) -> int:
            stored.seek(min(place, file.size))
            while place and (block := stored.read(1 << 16)):
                if (end := block.find(b"\n")) >= 0:
                    return stored.tell() - len(block) + end + 1
            return stored.tell()

        start, stop, n_lines, block = line_start(start), line_start(stop), 0, b""
        stored.seek(start)
        for at in range(start, stop, _BLOCK):
            previous, block = block[-1:], stored.read(min(_BLOCK, stop - at))
            n_lines += block.count(b"\n") + block.count(b"\r") - (previous + block).count(b"\r\n")
    return stop, n_lines


def _has_plain_lines(file: File) -> bool:
    is_plain = file.encoding == "utf-8" and not infer_compression(file.uri.lower())
    return is_plain and has_object_lines(file)


def _row_groups(file: File, size: int) -> list[File]:
    with opened_parquet(file) as parquet:
        about = parquet.metadata
    n_groups = about.num_row_groups
    lines = [*accumulate((about.row_group(n).num_rows for n in range(n_groups)), initial=1)]
    bounds = [*range(0, n_groups, max(1, n_groups * size // file.size)), n_groups]
    return [
        file._replace(piece=Piece(a, b, lines[a]), size=file.size * (b - a) // n_groups)
        for a, b in pairwise(bounds)
    ]
