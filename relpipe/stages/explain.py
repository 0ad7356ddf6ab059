"""Explain: pictures of what a model attends to, what it has learnt, and where it errs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.evaluation.explanation import sentence_case
from relpipe.formats.semeval import untagged
from relpipe.lake import registry
from relpipe.lake.history import epochs_of
from relpipe.lake.tables import Lake
from relpipe.models.featuriser import MarkedText
from relpipe.progress import SILENT, Progress
from relpipe.report import explanations, pictures
from relpipe.stages.evaluate import outcomes


def explain(
    config: Config,
    split: str | None = "valid",
    model: str | None = None,
    sentences: Sequence[str] = (),
    folder: Path | None = None,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """`sentences`, with <e1> and <e2> tags, take the place of the attention picture's own."""
    own = [_marked(sentence) for sentence in sentences]
    progress.step("Explaining")
    (outcome,) = outcomes(config, split, [model], progress)
    explained, found = outcome.model, outcome.explanation()

    lake, model_id = Lake.open(config.lake), explained.card.model_id
    cases = [sentence_case(explained, text) for text in own] or found.attention
    name = registry.preset_of(model_id)
    figures = {
        "attention": explanations.draw_cases(cases, f"What {name} attends to"),
        "trigrams": explanations.draw_trigrams(found.trigrams),
        "errors": explanations.draw_cases(found.errors, f"The most confident errors of {name}"),
    }
    if epochs := epochs_of(lake, model_id):
        figures["epochs"] = explanations.draw_epochs(epochs, f"Training {name}")
    files = [(folder or lake.reports / "explain") / f"{picture}.png" for picture in figures]
    for figure, file in zip(figures.values(), files, strict=True):
        pictures.save(figure, file)
    return {"model_id": model_id, "trigrams": found.trigrams, "pictures": list(map(str, files))}


def _marked(sentence: str) -> MarkedText:
    try:
        text, spans = untagged(sentence)
    except ValueError as error:
        raise UserError(f"--sentence: {error}") from None
    return MarkedText([text], np.zeros(1, np.int64), np.array([spans]))
