"""The command line. It imports nothing heavy until a command needs it."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from relpipe.errors import UserError

_STAGES = {
    "run": "build bags, train and score, in turn",
    "build-bags": "align the corpus with the KB (Spark)",
    "train": "train a model on the bags (Ray)",
    "score": "write facts and evidence for every corpus (Spark)",
}


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    options = parse(sys.argv[1:] if arguments is None else arguments)
    # A scheduler's SIGTERM stops the engines and records the run, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    from relpipe.cli import commands

    try:
        getattr(commands, options.command.replace("-", "_"))(options)
        sys.stdout.flush()
    except UserError as error:
        print(f"relpipe: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("relpipe: interrupted", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    # Overrides are picked out by hand, so that they may stand on either side of the options.
    options, rest = parser.parse_known_args(arguments)
    unknown = [word for word in rest if word.startswith("-") or "=" not in word]
    if unknown or (rest and options.command == "init"):
        parser.error(f"unrecognised arguments: {' '.join(unknown or rest)}")
    named = getattr(options, "models", [])
    options.models = [word for word in named if "=" not in word]
    options.overrides = [word for word in named if "=" in word] + rest
    for key in ("spark.master", "train.ray_address"):
        if getattr(options, key, None):
            options.overrides.append(f"{key}={getattr(options, key)}")
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "relpipe", description="From a text corpus and a knowledge base to new facts with evidence."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        epilog = "Trailing section.key=value arguments override the config."
        added = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
        added.add_argument(
            "-c", "--config", default="relpipe.yaml", metavar="FILE", help="default: %(default)s"
        )
        return added

    def ray_option(added: argparse.ArgumentParser) -> None:
        added.add_argument(
            "--ray-address", dest="train.ray_address", metavar="ADDRESS", help="a Ray cluster"
        )

    def held_out_options(added: argparse.ArgumentParser) -> None:
        added.add_argument(
            "--split", choices=["valid", "test"], help="default: test, if there is one"
        )
        added.add_argument("--json", action="store_true")

    init = commands.add_parser("init", help="write a short, commented config")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR")
    init.add_argument(
        "-c", "--config", default="relpipe.yaml", metavar="FILE", help="its name in DIR"
    )

    check = command("check", "sample the inputs, and say what a run would find or refuse")
    check.add_argument("--json", action="store_true")

    for name, summary in _STAGES.items():
        stage = command(name, summary)
        if name != "train":
            stage.add_argument(
                "--master", dest="spark.master", metavar="URL", help="a Spark cluster"
            )
        if name in ("run", "train"):
            ray_option(stage)

    sql = command("sql", "query the tables by name")
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--format", choices=["table", "csv", "json"], default="table")

    extract = command("extract", "find the facts in a piece of text, without Spark or Ray")
    extract.add_argument("text", metavar="TEXT")
    extract.add_argument("--json", action="store_true")

    evaluate = command("evaluate", "measure a model on held-out pairs")
    held_out_options(evaluate)
    evaluate.add_argument("--model", help="a model id or a preset; default: the current model")
    evaluate.add_argument(
        "--predictions", type=Path, metavar="FILE", help="write the ranking as JSON lines"
    )
    evaluate.add_argument("--gate-cost", action="store_true", help="also score with the gate open")

    compare = command("compare", "put models side by side")
    compare.add_argument(
        "models", nargs="*", metavar="MODEL", help="ids or presets; default: each preset's newest"
    )
    held_out_options(compare)
    compare.add_argument(
        "--picture", type=Path, metavar="FILE", help="default: LAKE/reports/compare.png"
    )
    compare.add_argument(
        "--pairs", type=int, default=5, metavar="N", help="disagreements to show, each way"
    )

    ray_option(command("tune", "search the model's settings on validation data (Ray Tune)"))
    return parser
