"""Compacting tables, and deleting those of relpipe's files that no reader needs."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from relpipe.errors import UserError
from relpipe.lake import locks, ownership
from relpipe.lake.schemas import TABLES
from relpipe.lake.tables import Lake

# The others are rewritten whole.
_GROWING = ("sentences", "fact_changes", "purged", "checks", "runs")
_FILE_BYTES = 128 << 20
_LOG_DAYS = "delta.logRetentionDuration", 30  # Delta's property, and its default
_COMPACTED = r"(corpus=[^/]+/)?part-[^/]+\.zstd\.parquet"


def compact(lake: Lake) -> int:
    """Gives how many files fewer there are."""
    results = [lake.table(table).optimize.compact(target_size=_FILE_BYTES) for table in _GROWING]
    return sum(result["numFilesRemoved"] - result["numFilesAdded"] for result in results)


def vacuum(lake: Lake, keep: timedelta) -> int:
    """Delete the files that no version of the last `keep` uses, and give their number.

    Delta's own vacuum would delete any file in a table's folder, and forgets after a week when a
    file was replaced.
    """
    deleted, since = 0, datetime.now(UTC) - keep
    for table in TABLES:
        _keep_log(lake, table, keep)
        for name, replaced_at in _unused_files(lake, table).items():
            if (replaced_at or lake.store.system.modified(lake.store.uri(name))) < since:
                lake.store.remove(name)
                deleted += 1
    return deleted


def drop_abandoned_training(lake: Lake, keep: timedelta) -> int:
    """Delete the shards and checkpoints of runs that were cut off and not taken up again."""
    dropped, store = 0, lake.store
    for name in ownership.working_folders(store):
        times = [store.system.modified(store.uri(f"{name}/{file}")) for file in store.sizes(name)]
        if all(time < datetime.now(UTC) - keep for time in times):
            with suppress(UserError), locks.held(store, f"locks/{name}", "it is running"):
                store.remove(name)
                dropped += 1
    return dropped


def require_no_training(lake: Lake) -> None:
    names = ownership.working_folders(lake.store.at("locks"))
    if any(locks.is_held(lake.store, f"locks/{name}") for name in names):
        raise UserError("a training run is reading the examples; try again when it has ended")


def erase_history(lake: Lake) -> None:
    """Leave only each table's current version. A query that is still reading an old one fails."""
    store = lake.store
    for table in TABLES:
        if table == "runs":  # Other runs append to it without the lock.
            continue
        delta = lake.table(table)
        delta.create_checkpoint()
        for name in _unused_files(lake, table):
            store.remove(name)
        # A log can hold the first characters of a text, as a column's least or greatest value.
        # That of `examples` cannot, and training needs its notes.
        for name in store.entries(f"{table}/_delta_log") if table != "examples" else ():
            if (logged := re.match(r"\.?(\d{20})\.", name)) and int(logged[1]) < delta.version():
                store.remove(f"{table}/_delta_log/{name}")
    for name in (*(f"reports/{r}" for r in ownership.REPORTS), *ownership.working_folders(store)):
        store.remove(name)


def _unused_files(lake: Lake, table: str) -> dict[str, datetime | None]:
    """relpipe's files that the table's current version lacks, and when each was replaced."""
    present = lake.store.sizes(table)  # Listed first, so that a file appended meanwhile is safe.
    live, replaced = {file.path for file in lake.files(table)}, {}
    for name in sorted(n for n in present if re.fullmatch(r"_delta_log/\d{20}\.json", n)):
        for line in (lake.store.read(f"{table}/{name}") or b"").splitlines():
            if gone := json.loads(line).get("remove"):
                at = datetime.fromtimestamp(gone["deletionTimestamp"] / 1000, UTC)
                replaced[unquote(gone["path"])] = at
    # The log does not name what a killed run wrote, and in time it forgets old commits.
    own = f"{ownership.RUN_ID}/.+" + (f"|{_COMPACTED}" if table in _GROWING else "")
    return {
        f"{table}/{name}": replaced.get(name)
        for name in present
        if name not in live and (name in replaced or re.fullmatch(own, name))
    }


def _keep_log(lake: Lake, table: str, keep: timedelta) -> None:
    """Time travel needs the log of every version whose files are kept."""
    name, default = _LOG_DAYS
    delta, wanted = lake.table(table), f"interval {keep.days + 1} days"
    if keep.days >= default and delta.metadata().configuration.get(name) != wanted:
        delta.alter.set_table_properties({name: wanted}, raise_if_not_exists=False)
