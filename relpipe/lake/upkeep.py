"""Compacting tables, and deleting those of relpipe's files that no reader needs."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from relpipe.errors import UserError
from relpipe.lake import locks, ownership
from relpipe.lake.schemas import TABLES, VERSIONED, table_schema
from relpipe.lake.tables import DataFile, Lake
from relpipe.lake.writer import Writer

# The others are rewritten whole.
_GROWING = ("sentences", "fact_changes", "purged", "checks", "runs")
_FILE_BYTES = 128 << 20
_LOG_DAYS = "delta.logRetentionDuration", 30  # Delta's property, and its default
_DELTA_FILE = r"(\w+=[^/]+/)?part-\d+-[0-9a-f-]{36}[.-]c\d+\.\w+\.parquet"


def compact(tables: Writer) -> int:
    """Return how many fewer files there are."""
    saved = 0
    for table in _GROWING:
        tables.confirm()
        result = tables.lake.latest(table).optimize.compact(target_size=_FILE_BYTES)
        saved += result["numFilesRemoved"] - result["numFilesAdded"]
    return saved


def vacuum(tables: Writer, keep: timedelta) -> int:
    """Delete the files that no version of the last `keep` uses, and return their number.

    Delta's own vacuum would delete any file in a table's folder, and forgets after a week when a
    file was replaced.
    """
    lake, deleted, since = tables.lake, 0, datetime.now(UTC) - keep
    for table in TABLES:
        for name, replaced_at in _unused_files(lake, table).items():
            if (replaced_at or lake.store.modified(name)) < since:
                _delete(tables, name)
                deleted += 1
        tables.confirm()
        _shorten_log(lake, table, keep)
    return deleted


def drop_abandoned_training(lake: Lake, keep: timedelta) -> int:
    """Delete the shards and checkpoints of runs that were cut off and not resumed."""
    dropped, store = 0, lake.store
    for name in ownership.working_folders(store):
        times = [store.modified(f"{name}/{file}") for file in store.sizes(name)]
        if all(time < datetime.now(UTC) - keep for time in times):
            with suppress(UserError), locks.held(store, f"locks/{name}", "it is running"):
                store.remove(name)
                dropped += 1
    return dropped


def is_training(lake: Lake) -> bool:
    names = ownership.working_folders(lake.store.at("locks"))
    return any(locks.is_held(lake.store, f"locks/{name}") for name in names)


def erase_history(tables: Writer) -> None:
    """Leave only each table's current version. A query that is still reading an old one fails."""
    lake, store = tables.lake, tables.lake.store
    for table in VERSIONED:
        for name in _unused_files(lake, table):
            _delete(tables, name)
        # The log's statistics quote the start of texts, even in the commit that removed them.
        # So the log restarts from a commit that changes no rows.
        tables.confirm()
        delta = lake.latest(table)
        delta.alter.set_table_properties(delta.metadata().configuration, raise_if_not_exists=False)
        delta.create_checkpoint()
        for name in store.entries(f"{table}/_delta_log"):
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
    return {
        f"{table}/{name}": replaced.get(name)
        for name in present
        if name not in live and (name in replaced or _is_stray(lake, table, name))
    }


def _is_stray(lake: Lake, table: str, name: str) -> bool:
    """Whether a file that the log does not name is relpipe's, as a killed run's would be."""
    if re.fullmatch(rf"{ownership.RUN_ID}/.+", name):  # as formats 1 and 2 named them
        return True
    if not re.fullmatch(_DELTA_FILE, name):
        return False
    try:
        columns = lake.parquet(table, DataFile(name, 0, 0, None)).schema_arrow.names
    except OSError, ValueError:  # It was cut off before its footer.
        return True
    definition = table_schema(table)
    return {*columns, *definition.partition_by} == {*definition.columns}


def _delete(tables: Writer, name: str) -> None:
    folder, _, file = name.rpartition("/")
    tables.confirm()
    tables.lake.store.remove(name)
    if tables.lake.store.is_local:
        tables.lake.store.remove(f"{folder}/.{file}.crc")  # Hadoop's checksum


def _shorten_log(lake: Lake, table: str, keep: timedelta) -> None:
    """Time travel needs the log of every version whose files are kept."""
    name, default = _LOG_DAYS
    delta, wanted = lake.latest(table), f"interval {keep.days + 1} days"
    if keep.days >= default and delta.metadata().configuration.get(name) != wanted:
        delta.alter.set_table_properties({name: wanted}, raise_if_not_exists=False)
    delta.cleanup_metadata()
