"""What commands can ask of a model's run on held-out data, whether bags or labelled sentences."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.models.attribution import Weighed
from relpipe.models.devices import best_device
from relpipe.models.model import Model


class Case(NamedTuple):
    title: str
    sentences: list[tuple[str, Weighed]]  # each with a note for the margin


class Explanation(NamedTuple):
    attention: list[Case]
    trigrams: dict[str, list[tuple[str, float]]]  # by relation, with each one's share of the weight
    errors: list[Case]


class Outcome(Protocol):
    model: Model

    def data(self) -> dict[str, Any]:
        """Describe the held-out data."""

    def n_positive(self) -> int:
        """Count its examples that have a relation."""

    def quality(self) -> float:
        """The one figure that decides between two models."""

    def headline(self) -> dict[str, Any]:
        """The figures that `compare` shows."""

    def details(self, gate_cost: bool) -> dict[str, Any]:
        """The further figures that `evaluate` shows."""

    def predictions(self) -> Iterator[dict[str, Any]]: ...

    def answer_lines(self) -> Iterator[str]:
        """The input of SemEval's official scorer."""

    def explanation(self) -> Explanation: ...


def load_model(folder: Path, kind: str, config: Config) -> Model:
    model = Model.load(folder)
    if model.card.settings.kind != kind:
        raise UserError(f"{folder.name} is no model of {kind}; run `relpipe train`")
    return model.to(best_device(config.device))
