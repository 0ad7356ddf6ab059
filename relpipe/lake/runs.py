"""The record of one run of a stage, which becomes a row of `runs`."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from relpipe.config import Config
from relpipe.engines.signals import is_interruption
from relpipe.errors import UserError, without_secrets
from relpipe.lake import locks
from relpipe.lake.history import JSON_COLUMNS, runs
from relpipe.lake.query import literal
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress

_RUNNING = "running"


@dataclass
class Run:
    lake: Lake
    progress: Progress
    run_id: str
    started_at: datetime
    counts: dict[str, Any] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    versions_read: dict[str, int] = field(default_factory=dict)
    versions_written: dict[str, int] = field(default_factory=dict)
    model_id: str | None = None

    def pin(self, table: str) -> int:
        """Return the table's current version, and record that the run read it."""
        self.versions_read[table] = self.lake.version(table)
        return self.versions_read[table]

    def note_device(self, description: list[str], key: str = "device") -> None:
        from relpipe.models.devices import announce  # Torch is slow to import.

        self.counts[key] = ". ".join(description)
        announce(description, self.progress.note)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self.progress.step(title)
        began = time.perf_counter()
        yield
        self.timings[title] = round(time.perf_counter() - began, 2)


@contextmanager
def recorded_run(lake: Lake, stage: str, config: Config, progress: Progress) -> Iterator[Run]:
    """Start a run, and write its row when it ends. If it is killed, a later run writes the row."""
    record_killed(lake)
    started_at = datetime.now(UTC)
    run = Run(lake, progress, f"{started_at:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}", started_at)
    # spark.conf is where people put keys and passwords.
    settings = without_secrets(config.model_dump_json(exclude={"spark": {"conf"}}))
    row = {"run_id": run.run_id, "stage": stage, "started_at": started_at, "config": settings}
    marker, content = f"{_RUNNING}/{run.run_id}", json.dumps(row, default=str).encode()

    def finish(status: str, cause: str | None = None) -> None:
        figures = {
            name: json.dumps(getattr(run, name)) for name in JSON_COLUMNS if name != "config"
        }
        seconds = (datetime.now(UTC) - started_at).total_seconds()
        ending = {"status": status, "error": cause, "seconds": seconds, "model_id": run.model_id}
        lake.append("runs", row | figures | ending)

    with locks.held(lake.store, marker, f"run {run.run_id} exists", content):
        try:
            yield run
        except BaseException as error:
            cause = without_secrets(str(error), config.spark.conf)[:2000]
            with suppress(Exception):  # On a full disk, the first error is the one to show.
                finish("interrupted" if is_interruption(error) else "failed", cause)
                lake.store.remove(marker)
            raise
        finish("succeeded")
        lake.store.remove(marker)


@contextmanager
def refusal_recorded(stage: str, config: Config) -> Iterator[None]:
    """Record a failed check as a failed run, if the lake exists."""
    try:
        yield
    except UserError as refusal:
        with suppress(Exception), recorded_run(Lake.open(config.lake), stage, config, SILENT):
            raise refusal
        raise


def unfinished(lake: Lake) -> list[dict[str, Any]]:
    """The runs that have no row yet. Their `status` is running or killed."""
    found = []
    for run_id in lake.store.entries(_RUNNING):
        marker = f"{_RUNNING}/{run_id}"
        status = "running" if locks.is_held(lake.store, marker) else "killed"
        with suppress(ValueError):  # The run has only just begun, or has just ended.
            row = json.loads((lake.store.read(marker) or b"").partition(b"\n")[0])
            started_at = datetime.fromisoformat(row["started_at"])
            found.append(row | {"status": status, "started_at": started_at})
    return found


def record_killed(lake: Lake) -> None:
    if not any(row["status"] == "killed" for row in unfinished(lake)):
        return
    with suppress(UserError), locks.held(lake.store, "locks/runs", "another run is on it"):
        for row in unfinished(lake):
            if row["status"] == "killed":
                if not runs(lake, f"run_id = {literal(row['run_id'])}"):
                    lake.append("runs", row)
                lake.store.remove(f"{_RUNNING}/{row['run_id']}")
