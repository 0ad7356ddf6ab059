"""From a config to facts."""

from argparse import Namespace
from pathlib import Path

from relpipe.cli import check_report, summaries
from relpipe.cli.options import config_of, show
from relpipe.cli.progress import shown_progress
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
    config = config_of(options)
    from relpipe.stages.check import check

    with shown_progress() as progress:
        found = check(config, progress)
    show(found, check_report.show, options)


def run(options: Namespace) -> None:
    from relpipe.lake.runs import refusal_recorded
    from relpipe.preview import requirements

    config = config_of(options)
    # Report a mistake in a later stage's settings before the earlier stages run.
    with refusal_recorded("build-bags", config):
        requirements.check_training_inputs(config)
        requirements.check_model(config)
        requirements.check_scoring_inputs(config)
    build_bags(options)
    train(options)
    score(options)


def build_bags(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.build_bags import build_bags

    with shown_progress() as progress:
        finished = build_bags(config, progress, options.full)
    summaries.built(finished.counts, options)


def train(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.train import train

    with shown_progress() as progress:
        finished = train(config, progress)
    summaries.trained(str(finished.model_id), finished.counts, options)


def score(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.score import score

    with shown_progress() as progress:
        finished = score(config, progress, options.full)
    summaries.scored(finished.lake, finished.counts, config.score.precision, options)
