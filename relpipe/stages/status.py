"""Status: recent runs, the tables' sizes, and what was dropped. It changes nothing."""

from collections.abc import Iterator
from typing import Any

from relpipe.config import Config
from relpipe.lake import history, registry
from relpipe.lake.runs import unfinished
from relpipe.lake.schemas import TABLES
from relpipe.lake.state import Step
from relpipe.lake.tables import Lake

_SHOWN = ("run_id", "stage", "status", "started_at", "seconds", "error", "model_id", "counts")
_PIPELINE = ("build-bags", "train", "score")


def status(config: Config, n_runs: int = 10) -> dict[str, Any]:
    """`healthy` is false if the last run of build-bags, train or score ended badly."""
    lake = Lake.open(config.lake)
    last = [row for stage in _PIPELINE for row in history.runs(lake, f"stage = '{stage}'")]
    by_id = {
        row["run_id"]: row for row in unfinished(lake) + history.runs(lake, limit=n_runs) + last
    }
    runs = sorted(by_id.values(), key=lambda row: row["started_at"], reverse=True)
    ended = {row["stage"]: row["status"] for row in reversed(runs) if row["status"] != "running"}
    return {
        "healthy": all(ended.get(stage, "succeeded") == "succeeded" for stage in _PIPELINE),
        "model_id": registry.current(lake),
        "runs": [
            {key: row.get(key) for key in _SHOWN} | {"started_at": row["started_at"].isoformat()}
            for row in runs[:n_runs]
        ],
        "rows": {t: sum(file.rows for file in lake.files(t)) for t in TABLES if lake.has(t)},
        "orphaned_verdicts": lake.state.steps.get("verdicts", Step()).counts or None,
        "drops": list(_drops(history.latest_counts(lake))),
    }


def _drops(counts: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, parts in counts.items():
        if name.partition(".")[0] in ("kb", "dataset", "corpus"):
            for records, figures in parts.items():
                for reason, n in figures.items():
                    if n and "read" in figures and reason not in ("read", "used", "to_extract"):
                        about = {"input": name, "records": records, "reason": reason}
                        yield about | {"dropped": n, "of": figures["read"]}
