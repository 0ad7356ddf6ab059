"""Compare: several models on the same held-out pairs."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from relpipe.config import Config
from relpipe.curation.protection import require_replaceable
from relpipe.errors import UserError
from relpipe.evaluation.disagreements import disagreements
from relpipe.evaluation.figures import Evaluation
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.metrics.intervals import interval
from relpipe.progress import SILENT, Progress
from relpipe.report.curves import draw_curves
from relpipe.stages.evaluate import outcomes


def compare(
    config: Config,
    models: Sequence[str] = (),
    split: str | None = None,
    picture: Path | None = None,
    n_disagreements: int = 5,
    progress: Progress = SILENT,
) -> dict[str, Any]:
    """`models` are ids or presets (default: each preset's newest). The first two are contrasted."""
    require_replaceable(config, picture)
    lake = Lake.open(config.lake)
    names = list(
        dict.fromkeys(models or map(registry.preset_of, reversed(registry.model_ids(lake))))
    )
    if len(names) < 2:
        raise UserError(
            "compare needs two models; train another, as with `relpipe train model.name=pcnn-att`"
        )
    progress.step("Evaluating")
    evaluated, rows = dict(zip(names, outcomes(config, split, names, progress), strict=True)), []
    for name, outcome in evaluated.items():
        rows.append({"name": name} | outcome.headline())
        progress.advance(len(rows), len(names))
    figures = evaluated[names[0]].data() | {"models": rows}
    if rankings := {n: each for n, each in evaluated.items() if isinstance(each, Evaluation)}:
        figures |= _contrast(rankings, picture or lake.reports / "compare.png", n_disagreements)
    return figures


def _contrast(evaluated: dict[str, Evaluation], picture: Path, limit: int) -> dict[str, Any]:
    first, second, *_ = evaluated.values()
    by_auc = sorted(evaluated, key=lambda name: -evaluated[name].quality())
    rankings = {name: evaluated[name].ranking for name in by_auc}
    draw_curves(rankings, f"Held-out facts of the {first.held_out.split} split", picture)
    gaps = [
        {
            "model": a,
            "minus": b,
            "interval": interval(evaluated[a].resampled_aucs - evaluated[b].resampled_aucs),
        }
        for a, b in combinations(evaluated, 2)
    ]
    return {
        "auc_differences": gaps,
        "picture": str(picture),
        "disagreements": disagreements(first, second, limit) + disagreements(second, first, limit),
    }
