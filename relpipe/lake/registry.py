"""The lake's models: a folder each, a pointer to the current one, and those before it."""

from pathlib import Path
from typing import Any

from relpipe.errors import UserError
from relpipe.lake.tables import Lake

CARD_FILE = "model.json"
TRAINED_PAIRS_FILE = "trained_pairs.parquet"
CHECKS_FILE = "checks.parquet"  # what the checker said while it taught the model
_CURRENT, _EARLIER = "models/CURRENT", "models/EARLIER"


def model_ids(lake: Lake) -> list[str]:
    """Oldest first. A folder without a card is one that a killed run was still copying."""
    cards = (name.partition("/") for name in lake.store.sizes("models"))
    return sorted(folder for folder, _, file in cards if file == CARD_FILE)


def preset_of(model_id: str) -> str:
    """A model's id is the id of the run that trained it, then its preset."""
    return model_id.split("-", 3)[-1]


def current(lake: Lake) -> str | None:
    return (lake.store.read(_CURRENT) or b"").decode().strip() or None


def resolve(lake: Lake, name: str | None = None) -> str:
    """The id of the current model, of the one with this id, or of the newest of this preset."""
    ids, name = model_ids(lake), name or current(lake)
    if not ids:
        raise UserError(f"{lake.root} has no model yet; run `relpipe train` first")
    if not name:
        raise UserError(f"{lake.root} has no current model; run `relpipe models promote {ids[-1]}`")
    matching = [model_id for model_id in ids if name in (model_id, preset_of(model_id))]
    if not matching:
        raise UserError(f"{lake.root} has no model {name}; the newest are {', '.join(ids[-5:])}")
    return matching[-1]


def model_folder(lake: Lake, name: str | None = None) -> Path:
    """The local path of a model."""
    return lake.store.local(f"models/{resolve(lake, name)}")


def card(lake: Lake, model_id: str) -> dict[str, Any]:
    """A model's card as plain JSON, which needs no torch."""
    return lake.store.read_json(f"models/{model_id}/{CARD_FILE}")


def publish(lake: Lake, finished: Path, model_id: str) -> None:
    for file in sorted(finished.iterdir(), key=lambda file: file.name == CARD_FILE):
        lake.store.write(f"models/{model_id}/{file.name}", file)


def promote(lake: Lake, model_id: str) -> None:
    before = current(lake)
    if before and before != model_id:
        lake.store.write_json(_EARLIER, [*earlier(lake), before])
    lake.store.write(_CURRENT, f"{model_id}\n".encode())


def roll_back(lake: Lake) -> str:
    """Undo the last promotion, and return the id that is then current."""
    before = earlier(lake)
    if not before:
        raise UserError("no model was current before this one; use `relpipe models promote ID`")
    lake.store.write(_CURRENT, f"{resolve(lake, before[-1])}\n".encode())
    lake.store.write_json(_EARLIER, before[:-1])
    return before[-1]


def earlier(lake: Lake) -> list[str]:
    """The models that were current before, oldest first."""
    ids = lake.store.read_json(_EARLIER) or []
    ids = ids[:-1] if ids[-1:] == [current(lake)] else ids  # as a kill during `promote` leaves it
    return [each for each in ids if lake.store.exists(f"models/{each}/{CARD_FILE}")]


def delete(lake: Lake, model_id: str) -> None:
    """The card goes first, so that a model is never listed with files missing."""
    for name in (f"models/{model_id}/{CARD_FILE}", f"models/{model_id}", f"tensorboard/{model_id}"):
        lake.store.remove(name)
