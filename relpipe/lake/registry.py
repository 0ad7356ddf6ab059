"""The lake's models: a folder each, and a pointer to the current one."""

import shutil
from pathlib import Path

from relpipe.errors import UserError
from relpipe.lake.tables import Lake

TRAINED_PAIRS_FILE = "trained_pairs.parquet"
_POINTER = "CURRENT"


def model_ids(lake: Lake) -> list[str]:
    """Oldest first."""
    return sorted(folder.name for folder in lake.models.glob("[0-9]*") if folder.is_dir())


def preset_of(model_id: str) -> str:
    """A model's id is the id of the run that trained it, then its preset."""
    return model_id.split("-", 3)[-1]


def model_folder(lake: Lake, name: str | None = None) -> Path:
    """The current model, the one with this id, or the newest of this preset."""
    ids = model_ids(lake)
    if not ids or not (lake.models / _POINTER).exists():
        raise UserError(f"{lake.root} has no model yet; run `relpipe train` first")
    name = name or (lake.models / _POINTER).read_text().strip()
    matching = [model_id for model_id in ids if name in (model_id, preset_of(model_id))]
    if not matching:
        raise UserError(f"{lake.models} has no model {name}; the newest are {', '.join(ids[-5:])}")
    return lake.models / matching[-1]


def publish(lake: Lake, finished: Path, model_id: str, name_index: str) -> None:
    """Move a finished model in, with the index that links its entities, and make it current."""
    shutil.copyfile(lake.indexes / name_index, finished / name_index)
    lake.models.mkdir(exist_ok=True)
    finished.rename(lake.models / model_id)
    pointer = lake.models / f".{model_id}"
    pointer.write_text(model_id + "\n")
    pointer.replace(lake.models / _POINTER)
