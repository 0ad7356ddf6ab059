"""Models: listing them, and choosing the one that `score` uses."""

from typing import Any

from relpipe.config import Config
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.metrics import headline


def list_models(config: Config) -> list[dict[str, Any]]:
    """Newest first. Each figure is from the validation split at the time of that training."""
    lake, rows = Lake.open(config.lake), []
    scored = lake.state.scoring
    for model_id in reversed(registry.model_ids(lake)):
        card = registry.card(lake, model_id)
        figure, value = headline(card["validation"])
        rows.append(
            {
                "model_id": model_id,
                "current": model_id == registry.current(lake),
                "in_facts": bool(scored and scored.model_id == model_id),
                "figure": figure,
                "validation": value,
                "epoch": card["validation"]["epoch"],
                "examples_version": card["examples_version"],
            }
        )
    return rows


def promote(config: Config, model: str) -> str:
    """Make current the model with this id, or the newest of this preset, and return its id."""
    lake = Lake.open(config.lake)
    model_id = registry.resolve(lake, model)
    registry.promote(lake, model_id)
    return model_id


def roll_back(config: Config) -> str:
    return registry.roll_back(Lake.open(config.lake))
