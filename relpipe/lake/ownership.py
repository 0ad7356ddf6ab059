"""Telling relpipe's files from the user's. A lake made by an older release may hold both."""

import re

from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES
from relpipe.lake.store import Store

RUN_ID = r"\d{8}-\d{6}-[0-9a-f]{4}"
REPORTS = (
    "report.html",
    "compare.png",
    *(f"explain/{picture}.png" for picture in ("attention", "trigrams", "errors", "epochs")),
)
_WORKING_FOLDERS = {"training": "[0-9a-f]{20}", "tuning": RUN_ID, "": "scratch-[0-9a-f]{8}"}


def require_empty(store: Store) -> None:
    """Allow only hidden files, and the empty tables of a first run that was cut off."""
    for name in store.entries(""):
        is_begun = name in TABLES and store.entries(name) == ["_delta_log"]
        if not (is_begun or name.startswith(".") or name == "lost+found"):
            raise UserError(f"lake: {store.root} already holds {name}; name an empty or new folder")


def run_folders(store: Store, parent: str) -> list[str]:
    """The folders in `parent` that are named after a run."""
    return _matching(store, parent, RUN_ID)


def working_folders(store: Store) -> list[str]:
    """The folders that hold shards, checkpoints, or the DataFrames given to `Pipeline`."""
    return [name for place in _WORKING_FOLDERS.items() for name in _matching(store, *place)]


def _matching(store: Store, parent: str, pattern: str) -> list[str]:
    names = (name for name in store.entries(parent) if re.fullmatch(pattern, name))
    return [f"{parent}/{name}".lstrip("/") for name in names]
