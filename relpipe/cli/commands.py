"""One function per command. Each imports its own stage, as the engines take seconds to load."""

import json
import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from relpipe.cli import check_report, metric_tables, printing, summaries
from relpipe.cli.progress import shown_progress
from relpipe.config import Config, load_config
from relpipe.errors import UserError


def init(options: Namespace) -> None:
    file = options.folder / options.config
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as config:
            config.write(Path(__file__).with_name("template.yaml").read_bytes())
    except OSError as error:
        raise UserError(f"{file} was not written: {error.strerror}") from None
    print(f"Wrote {file}. Point it at your corpus and KB, then type:")
    print(f"  {summaries.command_line(str(file), [], 'check')}")
    print(f"  {summaries.command_line(str(file), [], 'run')}")


def check(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.check import check

    with shown_progress() as progress:
        found = check(config, progress)
    _report(found, check_report.show, options)


def run(options: Namespace) -> None:
    from relpipe.stages import inputs

    config = _config(options)
    # A slip in a later stage's settings should not wait for the earlier stages to finish.
    inputs.check_training_inputs(config)
    inputs.check_model(config)
    inputs.check_scoring_inputs(config)
    build_bags(options)
    train(options)
    score(options)


def build_bags(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.build_bags import build_bags

    with shown_progress() as progress:
        finished = build_bags(config, progress)
    summaries.built(finished.counts, options)


def train(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.train import train

    with shown_progress() as progress:
        finished = train(config, progress)
    summaries.trained(str(finished.model_id), finished.counts, options)


def score(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.score import score

    with shown_progress() as progress:
        finished = score(config, progress)
    summaries.scored(finished.lake, finished.counts, options)


def sql(options: Namespace) -> None:
    from relpipe.lake.query import query
    from relpipe.lake.tables import Lake

    result = query(Lake.open(_config(options).lake), options.query)
    printing.FORMATS[options.format](result.columns, result.rows)


def extract(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.extract import Extractor

    facts = Extractor(config)(os.fsencode(options.text).decode(errors="replace"))
    shown = ["head_name", "relation", "tail_name", "score", "in_kb"]
    if options.json:
        print(json.dumps(facts, indent=2, ensure_ascii=False))
    else:
        printing.print_table(shown, [[fact[column] for column in shown] for fact in facts])


def evaluate(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.evaluate import evaluate

    with shown_progress() as progress:
        figures = evaluate(
            config, options.split, options.model, options.predictions, options.gate_cost, progress
        )
    _report(figures, metric_tables.evaluation, options)


def compare(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.compare import compare

    with shown_progress() as progress:
        figures = compare(
            config, options.models, options.split, options.picture, options.pairs, progress
        )
    _report(figures, metric_tables.comparison, options)


def tune(options: Namespace) -> None:
    config = _config(options)
    from relpipe.stages.tune import tune

    with shown_progress() as progress:
        finished = tune(config, progress)
    summaries.tuned(finished.counts["trials"], options)


def _report(
    figures: dict[str, Any], show: Callable[[dict[str, Any]], None], options: Namespace
) -> None:
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        show(figures)


def _config(options: Namespace) -> Config:
    return load_config(options.config, options.overrides)
