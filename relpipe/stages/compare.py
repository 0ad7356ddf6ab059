"""Compare: several models on the same held-out pairs."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from relpipe.config import Config
from relpipe.curation.protection import require_replaceable
from relpipe.errors import UserError
from relpipe.evaluation.disagreements import disagreements
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.metrics.intervals import interval
from relpipe.progress import SILENT, Progress
from relpipe.report.curves import draw_curves
from relpipe.stages.evaluate import answers, describe_split, evaluations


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
    if config.kind == "sentences":
        progress.step("Evaluating")
        answered = answers(config, split, names)
        figures = [{"name": n} | a.figures() for n, a in zip(names, answered, strict=True)]
        return {"split": answered[0].split, "models": figures}
    evaluated = dict(zip(names, evaluations(config, split, names), strict=True))
    progress.step("Evaluating")
    rows: list[dict[str, Any]] = []
    for name, evaluation in evaluated.items():
        rows.append({"name": name} | evaluation.headline())
        progress.advance(len(rows), len(names))

    first, second = evaluated[names[0]], evaluated[names[1]]
    picture = picture or lake.reports / "compare.png"
    by_auc = sorted(rows, key=lambda row: -row["auc"])
    rankings = {row["name"]: evaluated[row["name"]].ranking for row in by_auc}
    draw_curves(rankings, f"Held-out facts of the {first.held_out.split} split", picture)
    gaps = [
        {
            "model": a,
            "minus": b,
            "interval": interval(evaluated[a].resampled_aucs - evaluated[b].resampled_aucs),
        }
        for a, b in combinations(names, 2)
    ]
    return describe_split(first.held_out) | {
        "models": rows,
        "auc_differences": gaps,
        "picture": str(picture),
        "disagreements": disagreements(first, second, n_disagreements)
        + disagreements(second, first, n_disagreements),
    }
