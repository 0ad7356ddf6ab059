"""The first records of some of an input's files."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from relpipe.errors import UserError
from relpipe.formats.batches import BAD, FATAL, SCHEMAS, read_batches, refuse_unusable
from relpipe.formats.files import File
from relpipe.formats.readers import format_of

_SHOWN_REJECTS = 8


class Sample(NamedTuple):
    rows: pa.Table  # the usable records
    share: float  # of the input's bytes that they came from; 0 if that is not known
    description: dict[str, Any]
    files: list[File]  # those that were read


def take_sample(
    key: str,
    files: Sequence[File],
    record: type,
    format_name: str | None,
    max_reject_share: float,
    max_bytes: int,
) -> Sample:
    """Files from all over the input, until about `max_bytes` of records have been read."""
    # Stepping by the golden ratio spreads any number of picks evenly.
    order = sorted(range(len(files)), key=lambda number: number * 0.618034 % 1)
    first_files: dict[str, File] = {}  # of each format
    batches, read, size, is_cut = [], [], 0, False
    for file in (files[number] for number in order):
        chosen = format_of(file, record, format_name).name
        first_files.setdefault(chosen, file)
        for batch in read_batches([file], record, chosen):
            if is_cut := size >= 2 * max_bytes:
                break
            batches.append(batch)
            size += batch.nbytes
        read.append(file)
        if size >= max_bytes:
            break

    rows = pa.Table.from_batches(batches, SCHEMAS[record])
    rejects = rows.filter(rows["reason"].is_valid()).select(["file", "line", "reason", "severity"])
    fatal, bad = (rejects.filter(pc.equal(rejects["severity"], kind)) for kind in (FATAL, BAD))
    if len(fatal):
        raise UserError(fatal["reason"][0].as_py())
    examples = _one_of_each_reason([*bad[:1000].to_pylist(), *rejects[:1000].to_pylist()])
    refuse_unusable(key, len(rows), len(rows) - len(rejects), len(bad), examples, max_reject_share)
    read_bytes, all_bytes = (sum(file.size for file in each) for each in (read, files))
    share = 0 if is_cut else read_bytes / max(1, all_bytes)
    firsts = {
        name: format_of(file, record, name).first_row(file, record)
        for name, file in first_files.items()
    }
    description = {
        "input": key,
        "files": len(files),
        "formats": {name: dict(row.headings) if row else {} for name, row in firsts.items()},
        "header_lines": {
            name: row.header_line
            for name, row in firsts.items()
            if row and row.header_line is not None
        },
        "share_sampled": share or None,
        "records": len(rows),
        "rejected": len(rejects),
        "rejects": examples,
    }
    return Sample(rows.filter(rows["reason"].is_null()), share, description, read)


def _one_of_each_reason(rejects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Reasons that differ only in their ids, numbers and quotations count as one."""
    firsts: dict[str, dict[str, Any]] = {}
    for reject in rejects:
        kind = re.sub(r'"[^"]*"|\S*\d\S*', "", reject["reason"])
        firsts.setdefault(kind, {key: reject[key] for key in ("file", "line", "reason")})
    return list(firsts.values())[:_SHOWN_REJECTS]
