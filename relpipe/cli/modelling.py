"""Measuring, explaining and tuning models."""

from argparse import Namespace

from relpipe.cli import metric_tables, summaries
from relpipe.cli.options import config_of, show
from relpipe.cli.progress import shown_progress


def evaluate(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.evaluate import evaluate

    with shown_progress() as progress:
        figures = evaluate(
            config,
            options.split,
            options.model,
            options.predictions,
            options.gate_cost,
            progress,
            options.answers,
        )
    show(figures, metric_tables.EVALUATION[config.kind], options)


def explain(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.explain import explain

    with shown_progress() as progress:
        found = explain(
            config, options.split, options.model, options.sentence, options.out, progress
        )
    show(found, metric_tables.explanation, options)


def compare(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.compare import compare

    with shown_progress() as progress:
        figures = compare(
            config, options.names, options.split, options.picture, options.pairs, progress
        )
    show(figures, metric_tables.COMPARISON[config.kind], options)


def tune(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.tune import tune

    with shown_progress() as progress:
        finished = tune(config, progress)
    summaries.tuned(finished.counts["trials"], options)
