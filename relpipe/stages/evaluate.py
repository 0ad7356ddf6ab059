"""Evaluate: a model on held-out pairs or sentences. It needs neither Spark nor Ray."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from relpipe.config import Config
from relpipe.curation.files import replacing
from relpipe.curation.protection import require_replaceable
from relpipe.errors import UserError
from relpipe.evaluation.answers import Answers
from relpipe.evaluation.figures import Evaluation
from relpipe.evaluation.held_out import HeldOut
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.model import Model, best_device
from relpipe.progress import SILENT, Progress
from relpipe.training.examples import Examples


def evaluate(
    config: Config,
    split: str | None = None,
    model: str | None = None,
    predictions: Path | None = None,
    gate_cost: bool = False,
    progress: Progress = SILENT,
    answer_file: Path | None = None,
) -> dict[str, Any]:
    """The figures of the current model, or of the one named by its id or preset."""
    require_replaceable(config, predictions, answer_file)
    progress.step("Evaluating")
    if config.kind == "sentences":
        (answered,) = answers(config, split, [model])
        _write_lines(predictions, map(orjson.dumps, answered.predictions()))
        lines = (f"{row['id']}\t{row['relation']}".encode() for row in answered.predictions())
        _write_lines(answer_file, lines)
        return {"split": answered.split} | answered.figures()
    if answer_file:
        raise UserError("--answers is for a dataset of sentences; for bags use --predictions")
    (evaluation,) = evaluations(config, split, [model])
    _write_lines(predictions, map(orjson.dumps, evaluation.predictions()))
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
    examples, split, folders = _held_out(config, split, models)
    trained_pairs = [folder / registry.TRAINED_PAIRS_FILE for folder in folders]
    held_out = HeldOut(examples, split, trained_pairs)
    return [Evaluation(_load(folder, config), held_out) for folder in folders]


def answers(config: Config, split: str | None, models: Sequence[str | None]) -> list[Answers]:
    """The same, for models of sentences."""
    examples, split, folders = _held_out(config, split, models)
    return [Answers.of(_load(folder, config), examples, split) for folder in folders]


def describe_split(held_out: HeldOut) -> dict[str, Any]:
    return {
        "split": held_out.split,
        "pairs": len(held_out.truth.pairs),
        "facts": int(held_out.truth.labels.sum()),
        "pairs_left_out_as_trained_on": held_out.n_trained_on,
    }


def _held_out(
    config: Config, split: str | None, models: Sequence[str | None]
) -> tuple[Examples, str, list[Path]]:
    lake = Lake.open(config.lake)
    folders = [registry.model_folder(lake, name) for name in models]
    examples = Examples(lake, lake.version("examples"))
    examples.require_kind(config.kind)
    return examples, split or ("test" if examples.count("test") else "valid"), folders


def _load(folder: Path, config: Config) -> Model:
    model = Model.load(folder)
    if model.card.settings.kind != config.kind:
        raise UserError(f"{folder.name} is no model of {config.kind}; run `relpipe train`")
    return model.to(best_device())


def _write_lines(file: Path | None, lines: Iterable[bytes]) -> None:
    if file:
        with replacing(file) as partial, partial.open("wb") as written:
            written.writelines(line + b"\n" for line in lines)
