"""Evaluate: a model on held-out pairs or sentences. It starts neither Spark nor Ray."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from relpipe.config import Config
from relpipe.curation.files import replacing
from relpipe.curation.protection import require_replaceable
from relpipe.evaluation.outcome import Outcome
from relpipe.labelled.kind import kind_of
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.devices import announce, best_device, described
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
    (outcome,) = outcomes(config, split, [model], progress)
    if answer_file:
        _write_lines(answer_file, map(str.encode, outcome.answer_lines()))
    if predictions:
        _write_lines(predictions, map(orjson.dumps, outcome.predictions()))
    return outcome.data() | outcome.headline() | outcome.details(gate_cost)


def outcomes(
    config: Config, split: str | None, models: Sequence[str | None], progress: Progress = SILENT
) -> Sequence[Outcome]:
    """The split defaults to test, or to valid if there is none."""
    lake = Lake.open(config.lake)
    folders = [registry.model_folder(lake, name) for name in models]
    examples = Examples(lake, lake.version("examples"))
    examples.require_kind(config.kind)
    split = split or ("test" if examples.count("test") else "valid")
    announce(described(best_device(config.device)), progress.note)
    return kind_of(config).outcomes(examples, split, folders)


def _write_lines(file: Path, lines: Iterable[bytes]) -> None:
    with replacing(file) as partial, partial.open("wb") as written:
        written.writelines(line + b"\n" for line in lines)
