"""One run's changes to the tables, of which relpipe's readers see all or none.

Delta commits one table at a time. So readers ignore a run's commits until it publishes the new
versions in one file. The commits of a run that fails are undone, by that run or by the next.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import pyarrow as pa
from deltalake import write_deltalake

from relpipe.errors import UserError
from relpipe.lake.commits import Origin, commits_since, tagged
from relpipe.lake.locks import Confirm
from relpipe.lake.migrations import upgrade_tables
from relpipe.lake.ownership import run_folders
from relpipe.lake.query import all_rows, literal
from relpipe.lake.runs import Run
from relpipe.lake.schemas import VERSIONED, arrow_schema, table_schema
from relpipe.lake.state import STATE_FILE, State, Step, TableState
from relpipe.lake.store import fingerprint

SCRATCH = "scratch"
# How Spark and delta-rs report a rival commit, or a file that was vacuumed away.
_CONFLICT = re.compile("Concurrent|CommitFailed|FILE_NOT_EXIST|FileNotFound")


class Writer:
    """The caller holds the lake's lock. With `full`, no step is skipped."""

    def __init__(self, run: Run, confirm: Confirm, full: bool = False) -> None:
        self.run, self.lake, self.confirm, self.full = run, run.lake, confirm, full

    @property
    def state(self) -> State:
        """With this run's changes so far, which `self.lake` also shows."""
        return self.lake.state

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        upgrade_tables(self.lake)
        self._recover()
        try:
            yield
            self.publish()
        except BaseException as error:
            self.run.versions_written.clear()
            changed = []
            with suppress(Exception):  # On a full disk, say, the next run does this.
                changed = self._commits_by(Origin.UPKEEP, Origin.OUTSIDE)
                self._recover()
            if changed and _CONFLICT.search(f"{error!r} {error}"):
                raise _changed_meanwhile(changed[0][-1]) from error
            raise

    def compare(self, name: str, inputs: Mapping[str, object]) -> Step:
        """Record a step's inputs. It must run if any has `changed` since it last did."""
        step = self.state.steps.setdefault(name, Step())
        before = {} if self.full else step.inputs
        step.inputs = {key: fingerprint(value) for key, value in inputs.items()}
        step.changed = {key for key, _ in before.items() ^ step.inputs.items()}
        return step

    def signature(self, table: str, partition: str | None = None) -> str:
        """A fingerprint that changes when the rows do, and not when they are compacted."""
        contents = self.state.tables[table].contents
        return fingerprint(contents.get(partition) if partition else contents)

    def signatures(self, *tables: str) -> dict[str, object]:
        return {table: self.signature(table) for table in tables}

    def count(self, table: str, partition: str | None = None) -> int:
        return sum(file.rows for file in self.lake.files(table, partition=partition))

    def replace_small(self, table: str, rows: list[dict[str, Any]]) -> None:
        """Without Spark, and unless the table has these very rows."""
        new = pa.Table.from_pylist(rows, arrow_schema(table))
        if new.to_pylist() != all_rows(self.lake, table):
            self.write_arrow(table, new, "overwrite")

    def write_arrow(
        self,
        table: str,
        rows: pa.Table | pa.RecordBatchReader,
        mode: Any,
        partition: str | None = None,
    ) -> None:
        """Append or overwrite without Spark, for rows that this process already holds."""
        self.confirm()
        where = partition_filter(table, partition) if partition and mode == "overwrite" else None
        write_deltalake(
            self.lake.latest(table),
            rows,
            mode=mode,
            predicate=where,
            commit_properties=tagged(self.run.run_id),
        )
        self.committed(table, partition)

    def clear(self, table: str, partition: str | None = None) -> None:
        if self.count(table, partition):
            self.confirm()
            where = partition and partition_filter(table, partition)
            self.lake.latest(table).delete(where, commit_properties=tagged(self.run.run_id))
            self.committed(table, partition)

    def committed(self, table: str, partition: str | None = None) -> None:
        """Show this run its own commit, and count the rows as changed."""
        known = self.state.tables[table]
        known.version = self.run.versions_written[table] = self.lake.latest(table).version()
        if not partition:
            known.contents.clear()
        known.contents[partition or ""] = fingerprint(self.run.run_id, known.version)

    def publish(self) -> None:
        self._advance()
        if changed := self._commits_by(Origin.OUTSIDE):
            raise _changed_meanwhile(changed[0][-1])
        self._save()

    def _recover(self) -> None:
        """Undo the commits that were never published, latest first."""
        self.confirm()
        state = self.lake.reload()
        self._published = state.model_copy(deep=True)
        is_intact = not self._commits_by(Origin.OUTSIDE)
        for _, number, table in sorted(self._commits_by(Origin.RUN), reverse=True):
            is_intact &= self._restore(table, number - 1)
        # Another release may read or link the same files differently.
        if not is_intact or state.release != version("relpipe"):
            state.forget(*state.steps)
            state.tables, state.release = {}, version("relpipe")
        self._advance()
        self._save()

    def _advance(self) -> None:
        for table in VERSIONED:
            delta, known = self.lake.latest(table), self.state.tables.get(table)
            contents = known.contents if known else {}
            self.state.tables[table] = TableState(
                id=delta.metadata().id, version=delta.version(), contents=contents
            )

    def _restore(self, table: str, number: int) -> bool:
        """False if another program has vacuumed that version's files away."""
        present = self.lake.store.sizes(table)
        if any(file.path not in present for file in self.lake.files(table, number)):
            return False
        self.confirm()
        self.lake.latest(table).restore(number, commit_properties=tagged(self.run.run_id))
        return True

    def _commits_by(self, *origins: Origin) -> list[tuple[int, int, str]]:
        """The time, version and table of each such commit since the last publication."""
        return [
            (commit.timestamp, commit.version, table)
            for table, known in self._published.tables.items()
            for commit in commits_since(known, self.lake.latest(table))
            if commit.origin in origins
        ]

    def _save(self) -> None:
        store = self.lake.store
        if self.state.model_dump() != self._published.model_dump():
            self.confirm()
            store.write(STATE_FILE, self.state.model_dump_json().encode())
            self._published = self.state.model_copy(deep=True)
        for folder in run_folders(store, SCRATCH):
            store.remove(folder)
        # delta-rs moves a checkpoint without updating Hadoop's checksum, which would stall Spark.
        for table in VERSIONED if store.is_local else ():
            store.remove(f"{table}/_delta_log/._last_checkpoint.crc")


def partition_filter(table: str, partition: str) -> str:
    return f"{table_schema(table).partition_by[0]} = {literal(partition)}"


def _changed_meanwhile(table: str) -> UserError:
    return UserError(f"another program changed {table} during this run; run it again")
