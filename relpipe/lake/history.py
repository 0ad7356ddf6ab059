"""What earlier runs recorded."""

import json
from typing import Any

from relpipe.lake.query import literal, records
from relpipe.lake.tables import Lake

JSON_COLUMNS = ("config", "counts", "timings", "versions_read", "versions_written")


def runs(lake: Lake, where: str = "true", limit: int = 1) -> list[dict[str, Any]]:
    """Rows of `runs`, newest first, with their JSON parsed."""
    sql = f"SELECT * FROM runs WHERE {where} ORDER BY started_at DESC LIMIT {limit}"
    rows = records(lake, sql, tables=["runs"])
    return [row | {name: json.loads(row[name] or "{}") for name in JSON_COLUMNS} for row in rows]


def epochs_of(lake: Lake, model_id: str) -> list[dict[str, Any]]:
    found = runs(
        lake, f"stage = 'train' AND status = 'succeeded' AND model_id = {literal(model_id)}"
    )
    return found[0]["counts"]["epochs"] if found else []


def latest_counts(lake: Lake) -> dict[str, Any]:
    """The counts of the last successful runs of build-bags and score."""
    found = [runs(lake, f"stage = '{s}' AND status = 'succeeded'") for s in ("build-bags", "score")]
    return {key: value for rows in found for row in rows for key, value in row["counts"].items()}
