"""Named model presets. Each sets an encoder, an aggregator, a gate and training settings."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from relpipe.config import Config, Kind, Section, Share, first_problem
from relpipe.errors import UserError

# A labelled set is far too small to learn word vectors from.
DEFAULT_VECTORS = {"bags": "corpus", "sentences": "sentence-transformers/all-mpnet-base-v2"}


class Settings(Section):
    """Defaults follow the SHTCNN paper, except for the optimiser. See docs/models.md."""

    kind: Kind = "bags"
    tokens: Literal["words", "subwords", "lexical"] = "words"
    encoder: Literal["head-tail", "piecewise", "attention-cnn", "sum", "none"] = "head-tail"
    aggregator: Literal[
        "attention", "mean", "one", "sigmoid", "or", "two-level", "softmax", "margin"
    ] = "attention"
    word_dim: PositiveInt = 50
    position_dim: PositiveInt = 5
    max_distance: PositiveInt = 64
    filters: PositiveInt = 230
    window: PositiveInt = 3
    name_features: NonNegativeInt = 0
    transformer: bool = False
    transformer_config: dict[str, Any] = Field({})  # filled in from the pretrained model
    context: NonNegativeInt = 6
    frozen_layers: NonNegativeInt = 0

    input_attention: Literal["mean", "join", "difference", "none"] = "mean"
    attention_temperature: PositiveFloat = 1
    attention_times_length: bool = True
    attention_pooling: bool = True
    similarity: Literal["distance", "inner-product"] = "distance"
    rival: Literal["nearest", "farthest"] = "nearest"
    label_smoothing: Share = 0
    kb_coverage: float = Field(1, gt=0, le=1)

    gate_filters: NonNegativeInt = 0
    gate_name_features: NonNegativeInt = 0
    gate_threshold: Share = 0.3
    gate_recall: Share | None = None
    gate_scales_score: bool = False
    focal_gamma: float = Field(2, ge=0)
    focal_alpha: Share = 0.75

    epochs: PositiveInt = 6
    patience: PositiveInt = 4
    batch_size: PositiveInt = 128
    warm_up: float = Field(0.02, gt=0, lt=1)
    max_gradient_norm: PositiveFloat | None = None
    optimiser: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat = 0.004
    word_learning_rate: float = Field(0.0006, ge=0)
    transformer_learning_rate: PositiveFloat = 0.0001
    sentences_per_step: PositiveInt | None = None
    teacher_weight: Share = 0.5
    unlabelled_sentences: PositiveInt = 30_000
    weight_decay: float = Field(0, ge=0)
    dropout: float = Field(0.5, ge=0, le=0.95)
    vector_dropout: float = Field(0, ge=0, le=0.95)
    word_dropout: Share = 0
    hide_names: Share = 0
    adversarial: float = Field(0, ge=0)
    whiten_vectors: bool = False
    min_word_count: PositiveInt = 2

    @property
    def has_unlabelled(self) -> bool:
        """Whether facts missing from the KB are unlabelled, not false. It needs a sigmoid."""
        return self.kb_coverage < 1 and self.aggregator == "sigmoid"

    @model_validator(mode="after")
    def _check_parts_fit(self) -> Self:
        if self.encoder == "none" and not (self.transformer or self.name_features):
            raise ValueError("encoder none needs a transformer or name_features")
        reads_order = (
            self.encoder != "sum" or self.name_features or self.transformer or self.hide_names
        )
        if self.tokens == "lexical" and reads_order:
            raise ValueError(
                "lexical tokens have no order or names, so they go with encoder sum alone"
            )
        if (self.kind == "sentences") != (self.aggregator in ("softmax", "margin")):
            raise ValueError("aggregators softmax and margin are for sentences, the rest for bags")
        if self.kind == "bags" and self.encoder == "attention-cnn":
            raise ValueError("encoder attention-cnn is for sentences")
        if self.kind == "sentences" and self.gate_filters:
            raise ValueError("a model of sentences has no gate")
        return self


_PCNN = {"encoder": "piecewise"}
_PAPER_GATE = {"gate_filters": 230}
_LEXICAL = {
    "tokens": "lexical",
    "encoder": "sum",
    "word_dim": 32,
    "dropout": 0,
    "learning_rate": 0.01,
    "word_learning_rate": 0.01,
    "epochs": 4,
}
_DEFAULT = {
    "aggregator": "sigmoid",
    "kb_coverage": 0.2,
    "filters": 192,
    "epochs": 10,
    "position_dim": 16,
    "name_features": 256,
    "gate_filters": 32,
    "gate_name_features": 64,
    "gate_recall": 0.98,
    "gate_scales_score": True,
    "word_learning_rate": 0.001,
    "weight_decay": 0.15,
    "dropout": 0.2,
    "word_dropout": 0.1,
    "hide_names": 0.3,
    "sentences_per_step": 3,
    "adversarial": 0.1,
    "whiten_vectors": True,
}

PRESETS: dict[str, dict[str, Any]] = {
    "shtcnn": _DEFAULT,
    "shtcnn-att": _PAPER_GATE,
    "shtcnn-ave": _PAPER_GATE | {"aggregator": "mean"},
    "ht-att": {},
    "coarse-to-fine": _PCNN | _PAPER_GATE,
    "pcnn-att": _PCNN,
    "pcnn-ave": _PCNN | {"aggregator": "mean"},
    "pcnn-one": _PCNN | {"aggregator": "one"},
    "mintz": _LEXICAL | {"aggregator": "mean"},
    "multir": _LEXICAL | {"aggregator": "or"},
    "mimlre": _LEXICAL | {"aggregator": "two-level"},
    "transformer": _DEFAULT
    | {
        "transformer": True,
        "word_learning_rate": 0,
        "epochs": 2,
        "gate_threshold": 0.37,
        "gate_recall": 0.9,
        "filters": 64,
        "batch_size": 48,
        "learning_rate": 0.002,
        "weight_decay": 0.05,
        "sentences_per_step": 2,
        "word_dropout": 0.03,
        "adversarial": 0,
        "whiten_vectors": False,
    },
}

_SENTENCES = {"kind": "sentences", "aggregator": "softmax", "patience": 100}
_ATTENTION_CNN = _SENTENCES | {
    "encoder": "attention-cnn",
    "aggregator": "margin",
    "position_dim": 25,
    "filters": 1000,
    "attention_temperature": 30,
    "epochs": 8,
    "batch_size": 50,
    "learning_rate": 0.002,
    "word_learning_rate": 0.01,
    "weight_decay": 0.01,
    "dropout": 0,
    "min_word_count": 1,
}
SENTENCE_PRESETS: dict[str, dict[str, Any]] = {
    "attcnn": _SENTENCES
    | {
        "encoder": "piecewise",
        "filters": 192,
        "position_dim": 32,
        "name_features": 256,
        "epochs": 16,
        "batch_size": 48,
        "learning_rate": 0.004,
        "word_learning_rate": 0.0005,
        "weight_decay": 0.3,
        "dropout": 0.4,
        "vector_dropout": 0.5,
        "word_dropout": 0.07,
        "adversarial": 0.15,
    },
    "att-pooling-cnn": _ATTENTION_CNN,
    "att-input-cnn": _ATTENTION_CNN | {"attention_pooling": False},
    "transformer": _SENTENCES
    | {
        "encoder": "none",
        "transformer": True,
        "context": 8,
        "epochs": 4,
        "batch_size": 16,
        "learning_rate": 0.0005,
        "word_learning_rate": 0,
        "transformer_learning_rate": 0.00005,
        "warm_up": 0.08,
        "max_gradient_norm": 1,
        "weight_decay": 0.05,
        "dropout": 0.1,
        "label_smoothing": 0.05,
    },
}


def settings_of(config: Config, key: str = "model.settings") -> Settings:
    """Return the settings of the config's preset, with the config's overrides."""
    presets = SENTENCE_PRESETS if config.kind == "sentences" else PRESETS
    if config.preset not in presets:
        raise UserError(
            f"model.name: no preset {config.preset} for {config.kind}; use {', '.join(presets)}"
        )
    changes = config.model.settings | config.train.model_dump(
        include={"epochs", "patience"}, exclude_none=True
    )
    try:
        return Settings.model_validate(presets[config.preset] | changes | {"kind": config.kind})
    except ValidationError as error:
        keys, cause = first_problem(error)
        raise UserError(f"{'.'.join((key, *keys))}: {cause}") from None


def vector_source(config: Config) -> str:
    """Return the source of the initial word vectors. A transformer uses its own."""
    settings = settings_of(config)
    if settings.tokens == "lexical":
        return "none"
    if settings.transformer:
        return config.model.pretrained
    return config.model.vectors or DEFAULT_VECTORS[config.kind]


def is_hugging_face(source: str) -> bool:
    """Whether `source` is a model id or folder. The config has made file paths absolute."""
    if source in ("corpus", "none") or "://" in source:
        return False
    return Path(source).is_dir() or not Path(source).is_absolute()


def is_path(source: str) -> bool:
    return "://" in source or Path(source).is_absolute()
