"""Evaluate: a model's ranking of held-out pairs against the KB. It needs neither Spark nor Ray."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.model import Model, best_device
from relpipe.progress import SILENT, Progress
from relpipe.training.evaluation import Evaluation
from relpipe.training.examples import Examples
from relpipe.training.held_out import HeldOut


def evaluate(
    config: Config,
    split: str | None = None,
    model: str | None = None,
    predictions: Path | None = None,
    gate_cost: bool = False,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """The figures of the current model, or of the one named by its id or preset."""
    progress.step("Evaluating")
    (evaluation,) = evaluations(config, split, [model])
    if predictions:
        _write_predictions(evaluation, predictions)
    return (
        describe_split(evaluation.held_out)
        | evaluation.headline()
        | evaluation.gate()
        | ({"auc_without_gate": evaluation.auc_without_gate()} if gate_cost else {})
        | evaluation.reading()
        | {"relations": evaluation.per_relation()}
    )


def evaluations(
    config: Config, split: str | None, models: Sequence[str | None]
) -> list[Evaluation]:
    """Of each model on the same pairs. The split defaults to test, or to valid if there is none."""
    lake = Lake.open(config.lake)
    folders = [registry.model_folder(lake, name) for name in models]
    examples = Examples(lake, lake.version("examples"))
    split = split or ("test" if examples.count("test") else "valid")
    held_out = HeldOut(
        examples, split, [folder / registry.TRAINED_PAIRS_FILE for folder in folders]
    )
    return [Evaluation(Model.load(folder).to(best_device()), held_out) for folder in folders]


def describe_split(held_out: HeldOut) -> dict[str, Any]:
    return {
        "split": held_out.split,
        "pairs": len(held_out.truth.pairs),
        "facts": int(held_out.truth.labels.sum()),
        "pairs_left_out_as_trained_on": held_out.n_trained_on,
    }


def _write_predictions(evaluation: Evaluation, file: Path) -> None:
    try:
        with file.open("wb") as lines:
            lines.writelines(orjson.dumps(row) + b"\n" for row in evaluation.predictions())
    except OSError as error:
        raise UserError(f"{file} cannot be written: {error.strerror}") from None
