"""Reading reviewers' verdicts. A verdict overrules the model, so any bad row stops the import."""

from collections.abc import Sequence
from typing import Any

from relpipe.errors import UserError
from relpipe.formats.files import find_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Reject, Verdict
from relpipe.metrics.intervals import share_interval


def read_verdicts(paths: Sequence[str]) -> list[dict[str, Any]]:
    """One verdict for each judged fact, with its `source` and `line`."""
    found: dict[tuple[str, str, str], dict[str, Any]] = {}
    for file in find_files(paths, "review import"):
        for row in read_file(file, Verdict):
            if isinstance(row, Reject):
                raise UserError(f"{file.source} line {row.line}: {row.reason}")
            first = found.setdefault(row[1:4], row._asdict() | {"source": file.source})
            if first["verdict"] != row.verdict:
                raise UserError(
                    f"{file.source} line {row.line}: {first['source']} line {first['line']} "
                    "gives this fact the opposite verdict"
                )
    if not found:
        raise UserError(f"{paths[0]} holds no verdict; write yes or no in the column verdict")
    return list(found.values())


def audit_of(verdicts: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """The precision that the verdicts on a random sample measure, if there are any."""
    audited = [row["verdict"] for row in verdicts if row["audit"]]
    if not audited:
        return None
    low, high = share_interval(sum(audited), len(audited))
    return {
        "facts": len(audited),
        "precision": sum(audited) / len(audited),
        "low": low,
        "high": high,
    }
