"""Compacting tables, and deleting the files that no reader needs."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from relpipe.errors import UserError
from relpipe.lake import locks
from relpipe.lake.schemas import TABLES
from relpipe.lake.tables import Lake

_GROWING = (
    "sentences",
    "fact_changes",
    "purged",
    "checks",
    "runs",
)  # The others are rewritten whole.
_FILE_BYTES = 128 << 20
_WORKING_FOLDERS = ("training", "tuning")


def compact(lake: Lake) -> int:
    """Gives how many files fewer there are."""
    results = [lake.table(table).optimize.compact(target_size=_FILE_BYTES) for table in _GROWING]
    return sum(result["numFilesRemoved"] - result["numFilesAdded"] for result in results)


def vacuum(lake: Lake, keep: timedelta) -> int:
    """Delete the files that no version of the last `keep` uses, and give their number."""
    hours, deleted = int(keep.total_seconds() // 3600), 0
    for table in TABLES:
        gone = lake.table(table).vacuum(hours, False, enforce_retention_duration=False, full=True)
        deleted += len(gone)
    return deleted


def drop_abandoned_training(lake: Lake, keep: timedelta) -> int:
    """Delete the shards and checkpoints of runs that were cut off and not taken up again."""
    dropped, store = 0, lake.store
    for name in _working_folders(lake):
        times = [store.system.modified(store.uri(f"{name}/{file}")) for file in store.sizes(name)]
        if all(time < datetime.now(UTC) - keep for time in times):
            with suppress(UserError), locks.held(store, f"locks/{name}", "it is running"):
                store.remove(name)
                dropped += 1
    return dropped


def require_no_training(lake: Lake) -> None:
    names = (f"locks/{f}/{n}" for f in _WORKING_FOLDERS for n in lake.store.entries(f"locks/{f}"))
    if any(locks.is_held(lake.store, name) for name in names):
        raise UserError("a training run is reading the examples; try again when it has ended")


def erase_history(lake: Lake) -> None:
    """Leave only each table's current version. A query that is still reading an old one fails."""
    for table in TABLES:
        if table == "runs":  # Other runs append to it without the lock.
            continue
        delta = lake.table(table)
        delta.create_checkpoint()
        live = {file.path for file in lake.files(table)}
        for name in lake.store.sizes(table):
            logged = re.match(r"_delta_log/\.?(\d{20})\.", name)
            # A log can hold the first characters of a text, as a column's least or greatest value.
            # That of `examples` cannot, and training needs its notes.
            is_old_log = logged and int(logged[1]) < delta.version() and table != "examples"
            if is_old_log or not (name in live or name.startswith("_delta_log/")):
                lake.store.remove(f"{table}/{name}")
    for name in ("reports", *_working_folders(lake)):
        lake.store.remove(name)


def _working_folders(lake: Lake) -> list[str]:
    found = [f"{folder}/{n}" for folder in _WORKING_FOLDERS for n in lake.store.entries(folder)]
    return found + [name for name in lake.store.entries("") if name.startswith("scratch-")]
