"""The record of one run of a stage, which becomes a row of `runs`."""

import json
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from relpipe.config import Config
from relpipe.lake.tables import Lake
from relpipe.progress import Progress

_URI_CREDENTIALS = re.compile(r"(?<=://)[^/\s\"]*@")


@dataclass
class Run:
    lake: Lake
    progress: Progress
    run_id: str
    counts: dict[str, Any] = field(default_factory=dict)
    timings: dict[str, float] = field(default_factory=dict)
    versions_read: dict[str, int] = field(default_factory=dict)
    versions_written: dict[str, int] = field(default_factory=dict)
    model_id: str | None = None

    def pin(self, table: str) -> int:
        """The table's version as of now, noted as read."""
        self.versions_read[table] = self.lake.version(table)
        return self.versions_read[table]

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        self.progress.step(title)
        began = time.perf_counter()
        yield
        self.timings[title] = round(time.perf_counter() - began, 2)


@contextmanager
def recorded_run(lake: Lake, stage: str, config: Config, progress: Progress) -> Iterator[Run]:
    """A run whose row is written when it ends, however it ends."""
    started_at = datetime.now(UTC)
    run = Run(lake, progress, f"{started_at:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")
    status, cause = "succeeded", None
    try:
        yield run
    except BaseException as error:
        status = "failed" if isinstance(error, Exception) else "interrupted"
        cause = _URI_CREDENTIALS.sub("", str(error)[:2000])
        raise
    finally:
        # spark.conf is where people put keys and passwords.
        settings = config.model_dump_json(exclude={"spark": {"conf"}})
        as_json = ("counts", "timings", "versions_read", "versions_written")
        row = {
            "run_id": run.run_id,
            "stage": stage,
            "status": status,
            "error": cause,
            "started_at": started_at,
            "seconds": (datetime.now(UTC) - started_at).total_seconds(),
            "config": _URI_CREDENTIALS.sub("", settings),
            "model_id": run.model_id,
        }
        lake.append("runs", row | {name: json.dumps(getattr(run, name)) for name in as_json})
