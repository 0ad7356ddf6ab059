"""One run's changes to several tables, which all happen or do not happen at all.

Delta commits one table at a time. So a run first writes all its data files, then lists the commits
in `state.json`, and only then makes them. If it dies among those, the next run makes the rest.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, NamedTuple

from deltalake import CommitProperties
from deltalake import Transaction as Marker
from deltalake.transaction import AddAction, RemoveAction

from relpipe.errors import UserError
from relpipe.lake.locks import Confirm
from relpipe.lake.ownership import run_folders
from relpipe.lake.runs import Run
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.store import fingerprint
from relpipe.lake.tables import DataFile, Lake

_STATE = "state.json"
_SCRATCH = "scratch"
_APPLICATION = "relpipe"
_GUARDED = [table for table in TABLES if table != "runs"]


class Commit(NamedTuple):
    table: str
    number: int  # stored in the table with the commit, so that none is made twice
    added: Sequence[DataFile]
    removed: Sequence[DataFile]
    notes: dict[str, str]


class Transaction:
    """Reads see the staged changes. `memory` is what the next run needs to skip finished work."""

    def __init__(self, run: Run, confirm: Confirm) -> None:
        self.run, self.lake, self._confirm = run, run.lake, confirm
        self._state = _recovered(self.lake)
        # After a change from outside, nothing is known of how the tables came about.
        # And another release may read or link the same files differently.
        self._versions = _versions(self.lake)
        is_intact = self._state.get("versions") == self._versions
        self.memory: dict[str, Any] = json.loads(
            json.dumps(self._state["memory"] if is_intact else {})
        )
        self._commits: list[Commit] = []
        self._files: dict[str, list[DataFile]] = {}
        self._folders = 0

    def files(self, table: str, partition: str | None = None) -> list[DataFile]:
        if table not in self._files:
            self._files[table] = self.lake.files(table, self.run.pin(table))
        return [file for file in self._files[table] if partition in (None, file.partition)]

    def signature(self, table: str, partition: str | None = None) -> str:
        """Changes whenever the rows do."""
        return fingerprint(sorted(file.path for file in self.files(table, partition)))

    def version(self, table: str) -> int:
        """What it will be once the changes so far are committed."""
        self.files(table)
        return self.run.versions_read[table] + sum(c.table == table for c in self._commits)

    def new_folder(self) -> str:
        """Where, within a table's folder, to write its next files."""
        if not self._folders:
            self._save(staging=self.run.run_id)
        self._folders += 1
        return f"{self.run.run_id}/{self._folders}"

    def scratch_folder(self) -> str:
        """A new folder of the lake, which goes when the transaction ends."""
        return f"{_SCRATCH}/{self.new_folder()}"

    def change(
        self, table: str, added: Sequence[DataFile], removed: Sequence[DataFile] = (), **notes: str
    ) -> None:
        """Commits are made in the order of these calls."""
        if not (added or removed):
            return
        gone = set(removed)
        self._files[table] = [file for file in self.files(table) if file not in gone] + [*added]
        earlier = [commit.number for commit in self._commits if commit.table == table]
        last = max(earlier or [self.lake.table(table).transaction_version(_APPLICATION) or 0])
        notes = {"run_id": self.run.run_id} | notes
        self._commits.append(Commit(table, last + 1, added, removed, notes))
        self.run.versions_written[table] = self.version(table)

    def commit(self) -> None:
        now = _versions(self.lake)
        # The staged files replace those that the run read, which another program may have merged.
        if self._commits and (moved := [t for t in _GUARDED if now[t] != self._versions[t]]):
            self.run.versions_written.clear()
            raise UserError(f"another program changed {moved[0]} during this run; run it again")
        is_same = (self.memory, now) == (self._state["memory"], self._state.get("versions"))
        if self._folders or self._commits or not is_same:
            self._confirm()
            self._save(memory=self.memory, pending=self._commits, staging=None)
            self._state, self._commits, self._folders = _recovered(self.lake), [], 0
            self._versions = self._state["versions"]
            self._files.clear()

    def _save(self, **changes: Any) -> None:
        self.lake.store.write_json(_STATE, self._state | changes)


@contextmanager
def transaction(run: Run, confirm: Confirm) -> Iterator[Transaction]:
    """The caller holds the lake's lock."""
    run.lake.complete()
    changes = Transaction(run, confirm)
    try:
        yield changes
    except BaseException:
        run.versions_written.clear()
        confirm()
        _recovered(run.lake)
        raise
    changes.commit()


def _recovered(lake: Lake) -> dict[str, Any]:
    """The state, once listed commits are made and the files of unlisted ones are gone."""
    state = lake.store.read_json(_STATE) or {"memory": {}}
    pending, staging = state.pop("pending", None), state.pop("staging", None)
    if pending is not None:
        for table, number, added, removed, notes in pending:
            files = ([DataFile(*file) for file in each] for each in (added, removed))
            _make(lake, Commit(table, number, next(files), next(files), notes))
        state["versions"] = _versions(lake)
    for table in TABLES if staging else ():
        lake.store.remove(f"{table}/{staging}")
    if pending is not None or staging:
        for folder in run_folders(lake.store, _SCRATCH):
            lake.store.remove(folder)
        lake.store.write_json(_STATE, state)
    return state


def _make(lake: Lake, commit: Commit) -> None:
    delta, now = lake.table(commit.table), int(time.time() * 1000)
    if (delta.transaction_version(_APPLICATION) or 0) >= commit.number:
        return
    by = table_schema(commit.table).partition_by
    actions: list[AddAction | RemoveAction] = [
        AddAction(path, size, dict.fromkeys(by, part), now, True, json.dumps({"numRecords": rows}))
        for path, size, rows, part in commit.added
    ]
    actions += [
        RemoveAction(path, True, now, size, dict.fromkeys(by, part))
        for path, size, _, part in commit.removed
    ]
    properties = CommitProperties(
        {"userMetadata": json.dumps(commit.notes)},
        app_transactions=[Marker(_APPLICATION, commit.number)],
    )
    delta.create_write_transaction(
        actions, "append", delta.schema(), by, commit_properties=properties
    )


def _versions(lake: Lake) -> dict[str, str]:
    tables = {name: lake.table(name) for name in _GUARDED}
    versions = {name: f"{delta.metadata().id}@{delta.version()}" for name, delta in tables.items()}
    return versions | {"relpipe": version("relpipe")}
