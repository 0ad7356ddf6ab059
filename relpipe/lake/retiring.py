"""Deleting the models, checkers and name indexes that nothing uses any more."""

import re
from datetime import UTC, datetime, timedelta

from relpipe.lake import registry
from relpipe.lake.ownership import RUN_ID
from relpipe.lake.writer import Writer

_ROLLBACKS = 3
_SHARED_FILES = {
    "models/checkers": r"[0-9a-f]{16}-.+",
    "indexes": r"names-[0-9a-f]{16}\.arrow|for-[0-9a-f]{20}",
}


def drop_old_models(tables: Writer, keep: timedelta, teacher: str | None) -> int:
    """Return how many went. Their checkers go with them, and so do replaced name indexes."""
    lake, store, since = tables.lake, tables.lake.store, datetime.now(UTC) - keep
    ids = registry.model_ids(lake)
    newest_of_preset = {registry.preset_of(model_id): model_id for model_id in ids}
    in_use = {registry.current(lake), teacher, lake.state.scoring and lake.state.scoring.model_id}
    in_use |= {*newest_of_preset.values(), *registry.earlier(lake)[-_ROLLBACKS:]}
    old = [
        model_id
        for model_id in ids
        if model_id not in in_use
        and re.match(RUN_ID, model_id)
        and store.modified(f"models/{model_id}/{registry.CARD_FILE}") < since
    ]
    for model_id in old:
        tables.confirm()
        registry.delete(lake, model_id)

    checkers = (registry.card(lake, model_id).get("checker") for model_id in {*ids} - {*old})
    used = (*(checker["digest"] for checker in checkers if checker), str(lake.state.name_index))
    for folder, pattern in _SHARED_FILES.items():
        for name in store.entries(folder):
            is_unused = re.fullmatch(pattern, name) and not name.startswith(used)
            if is_unused and store.modified(f"{folder}/{name}") < since:
                tables.confirm()
                store.remove(f"{folder}/{name}")
    return len(old)
