"""The models by name. A preset is data: an encoder, an aggregator, a gate and how they train."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, ValidationError

from relpipe.config import Config, Section, Share, first_problem
from relpipe.errors import UserError


class Settings(Section):
    """The defaults are the SHTCNN paper's, but for the optimiser. docs/models.md explains each."""

    encoder: Literal["head-tail", "piecewise"] = "head-tail"
    aggregator: Literal["attention", "mean", "one", "sigmoid"] = "attention"
    word_dim: PositiveInt = 50
    position_dim: PositiveInt = 5
    max_distance: PositiveInt = 64
    filters: PositiveInt = 230
    window: PositiveInt = 3
    name_features: NonNegativeInt = 0

    gate_filters: NonNegativeInt = 0
    gate_name_features: NonNegativeInt = 0
    gate_threshold: Share = 0.3
    gate_recall: Share | None = None
    gate_scales_score: bool = False
    focal_gamma: float = Field(2, ge=0)
    focal_alpha: Share = 0.75

    epochs: PositiveInt = 8
    batch_size: PositiveInt = 128
    optimiser: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat = 0.001
    word_learning_rate: float = Field(0.001, ge=0)
    weight_decay: float = Field(0, ge=0)
    dropout: float = Field(0.5, ge=0, le=0.95)
    word_dropout: Share = 0
    hide_names: Share = 0
    min_word_count: PositiveInt = 2


_PCNN = {"encoder": "piecewise"}
_PAPER_GATE = {"gate_filters": 230}

PRESETS: dict[str, dict[str, Any]] = {
    "shtcnn": {
        "aggregator": "sigmoid",
        "name_features": 256,
        "gate_filters": 32,
        "gate_name_features": 64,
        "gate_recall": 0.95,
        "learning_rate": 0.002,
        "word_learning_rate": 0.002,
        "word_dropout": 0.1,
        "hide_names": 0.2,
    },
    "shtcnn-att": _PAPER_GATE,
    "shtcnn-ave": _PAPER_GATE | {"aggregator": "mean"},
    "ht-att": {},
    "coarse-to-fine": _PCNN | _PAPER_GATE,
    "pcnn-att": _PCNN,
    "pcnn-ave": _PCNN | {"aggregator": "mean"},
    "pcnn-one": _PCNN | {"aggregator": "one"},
}


def settings_of(config: Config) -> Settings:
    """The preset that the config names, with the config's changes to it."""
    if config.model.name not in PRESETS:
        raise UserError(f"model.name: no preset {config.model.name}; use {', '.join(PRESETS)}")
    epochs = {"epochs": config.train.epochs} if config.train.epochs else {}
    try:
        return Settings(**PRESETS[config.model.name] | config.model.settings | epochs)
    except ValidationError as error:
        keys, cause = first_problem(error)
        raise UserError(f"model.settings.{'.'.join(keys)}: {cause}") from None
