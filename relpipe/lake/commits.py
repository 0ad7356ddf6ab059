"""Telling the commits of relpipe's runs from upkeep, and from other programs' changes."""

from enum import Enum, auto
from typing import NamedTuple

from deltalake import CommitProperties, DeltaTable

from relpipe.lake.state import TableState

_TAG = "relpipe run "
# Any other operation is assumed to change rows.
_UPKEEP = (
    *("OPTIMIZE", "VACUUM", "REORG", "COMPUTE STATS"),
    *("SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "ADD COLUMN", "CHANGE COLUMN"),
)


class Origin(Enum):
    RUN = auto()
    UPKEEP = auto()
    OUTSIDE = auto()


class Commit(NamedTuple):
    timestamp: int
    version: int
    origin: Origin


def tag(run_id: str) -> str:
    """The `userMetadata` of a run's commits."""
    return _TAG + run_id


def tagged(run_id: str) -> CommitProperties:
    return CommitProperties({"userMetadata": tag(run_id)})


def commits_since(known: TableState, latest: DeltaTable) -> list[Commit]:
    """Oldest first. A gap in the log, or a replaced table, counts as a change from outside."""
    n_new = latest.version() - known.version
    entries = list(latest.history(n_new)) if n_new > 0 else []
    if latest.metadata().id != known.id or len(entries) != n_new:
        return [Commit(0, latest.version(), Origin.OUTSIDE)]
    return [
        Commit(entry.get("timestamp", 0), entry["version"], _origin(entry))
        for entry in reversed(entries)
    ]


def _origin(entry: dict[str, str]) -> Origin:
    if entry.get("userMetadata", "").startswith(_TAG):
        return Origin.RUN
    return Origin.UPKEEP if entry.get("operation", "").startswith(_UPKEEP) else Origin.OUTSIDE
