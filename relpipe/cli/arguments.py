"""The commands and their options. Each group has a module here, with a function per command.

Such a function imports its own stage, because the engines take seconds to load.
"""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

Add = Callable[[str, str], ArgumentParser]

_OVERRIDE = re.compile(r"[A-Za-z_][^\s=]*=")
_OWN_TEXT = {"sql": "query", "extract": "text"}


def parse(arguments: Sequence[str]) -> Namespace:
    parser = _parser()
    # Overrides are picked out by hand, so that they may stand on either side of the options.
    options, rest = parser.parse_known_args(arguments)
    overrides = []
    if (own := _OWN_TEXT.get(options.command)) and rest and _OVERRIDE.match(getattr(options, own)):
        words = [getattr(options, own), *rest]
        setattr(options, own, next((word for word in words if not _OVERRIDE.match(word)), words[0]))
        words.remove(getattr(options, own))
        rest = words
    if hasattr(options, "names"):
        words, rest = options.names + rest, []
        overrides = [word for word in words if _OVERRIDE.match(word)]
        options.names = [word for word in words if word not in overrides]
        rest = [word for word in options.names if word.startswith("--")]
    unknown = [word for word in rest if word.startswith("-") or "=" not in word]
    if unknown or (rest and options.command == "init"):
        parser.error(f"unrecognised arguments: {' '.join(unknown or rest)}")
    options.overrides = overrides + rest
    for key in ("spark.master", "train.ray_address"):
        if getattr(options, key, None):
            options.overrides.append(f"{key}={getattr(options, key)}")
    return options


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "relpipe", description="From a text corpus and a knowledge base to new facts with evidence."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    groups = {
        "pipeline": _pipeline,
        "facts": _facts,
        "modelling": _modelling,
        "operations": _operations,
    }
    for group, define in groups.items():
        define(partial(_command, commands, group))
    return parser


def _command(commands: Any, group: str, name: str, summary: str) -> ArgumentParser:
    epilog = "Trailing section.key=value arguments override the config."
    added = commands.add_parser(name, help=summary, description=summary, epilog=epilog)
    added.set_defaults(group=group)
    added.add_argument(
        "-c", "--config", default="relpipe.yaml", metavar="FILE", help="default: %(default)s"
    )
    return added


def _pipeline(command: Add) -> None:
    init = command("init", "write a short, commented config")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR")
    _json(command("check", "sample the inputs, and say what a run would find or refuse"))
    for name, summary in {
        "run": "build bags, train and score, in turn",
        "build-bags": "align the corpus with the KB (Spark)",
        "train": "train a model on the bags (Ray)",
        "score": "write facts and evidence for every corpus (Spark)",
    }.items():
        stage = command(name, summary)
        if name != "train":
            stage.add_argument(
                "--master", dest="spark.master", metavar="URL", help="a Spark cluster"
            )
            stage.add_argument("--full", action="store_true", help="redo even what has not changed")
        if name in ("run", "train"):
            _ray(stage)


def _facts(command: Add) -> None:
    sql = command("sql", "query the tables by name")
    sql.add_argument("query", metavar="QUERY")
    sql.add_argument("--format", choices=["table", "csv", "json"], default="table")

    extract = _json(command("extract", "find the facts in a piece of text, without Spark or Ray"))
    extract.add_argument("text", metavar="TEXT")

    why = _json(command("why", "say how far a fact got, and what stopped it"))
    for part in ("head", "relation", "tail"):
        why.add_argument(part, metavar=part.upper())

    report = command("report", "write one HTML page on the facts and how they came about")
    report.add_argument(
        "--out", type=Path, metavar="FILE", help="default: LAKE/reports/report.html"
    )
    report.add_argument("--facts", type=int, default=1000, metavar="N", help="how many to list")

    review = command("review", "export facts to a spreadsheet, or import the verdicts in it")
    review.add_argument("action", choices=["export", "import"])
    review.add_argument("names", nargs="*", metavar="FILE", help="default: review.xlsx")
    review.add_argument("--limit", type=int, default=200, metavar="N", help="facts to export")
    review.add_argument("--relation", metavar="NAME", help="export only this relation's facts")
    review.add_argument("--corpus", metavar="NAME", help="export only facts with evidence in it")
    review.add_argument(
        "--audit", action="store_true", help="export a random sample, to measure the precision"
    )

    export = command("export", "write the accepted facts, or the bags, for other programs")
    export.add_argument("path", type=Path, metavar="PATH", help="a folder for neo4j and opennre")
    export.add_argument(
        "--format",
        choices=["csv", "jsonl", "ntriples", "neo4j", "opennre"],
        help="default: by the name's ending",
    )
    export.add_argument("--new", action="store_true", help="only the facts that the KB lacks")
    export.add_argument(
        "--base", default="urn:relpipe:", metavar="IRI", help="for ids that are no IRIs"
    )

    register = command("register", "make the tables known to spark-sql by name")
    register.add_argument("--database", default="relpipe", metavar="NAME")
    register.add_argument("--print", action="store_true", help="only print the statements")


def _modelling(command: Add) -> None:
    evaluate = _held_out(command("evaluate", "measure a model on held-out pairs or sentences"))
    evaluate.add_argument(
        "--predictions", type=Path, metavar="FILE", help="write them as JSON lines"
    )
    evaluate.add_argument("--gate-cost", action="store_true", help="also score with the gate open")
    evaluate.add_argument(
        "--answers", type=Path, metavar="FILE", help="write a file for SemEval's own scorer"
    )

    explain = _held_out(command("explain", "draw what a model attends to and gets wrong"), "valid")
    explain.add_argument(
        "--sentence",
        action="append",
        default=[],
        metavar="TEXT",
        help="your own to show, with <e1>…</e1> and <e2>…</e2> around the entities",
    )
    explain.add_argument("--out", type=Path, metavar="DIR", help="default: LAKE/reports/explain")
    for each in (evaluate, explain):
        each.add_argument("--model", help="a model id or a preset; default: the current model")

    compare = _held_out(command("compare", "put models side by side"))
    compare.add_argument(
        "names", nargs="*", metavar="MODEL", help="ids or presets; default: each preset's newest"
    )
    compare.add_argument(
        "--picture", type=Path, metavar="FILE", help="default: LAKE/reports/compare.png"
    )
    compare.add_argument(
        "--pairs", type=int, default=5, metavar="N", help="disagreements to show, each way"
    )

    _ray(command("tune", "search the model's settings on validation data (Ray Tune)"))


def _operations(command: Add) -> None:
    models = _json(command("models", "list the models, promote one, or roll back"))
    models.add_argument("names", nargs="*", metavar="list | promote MODEL | rollback")

    status = _json(command("status", "show recent runs, counts and drops"))
    status.add_argument("--runs", type=int, default=10, metavar="N", help="how many to show")

    maintain = command("maintain", "compact the tables and delete files long out of use")
    maintain.add_argument(
        "--keep-days", type=float, default=7, metavar="N", help="default: %(default)s"
    )

    purge = command("purge", "take documents out of the lake for good")
    purge.add_argument("names", nargs="*", metavar="DOC_ID")
    purge.add_argument("--corpus", metavar="NAME", help="default: the one that has the ids")
    purge.add_argument(
        "--from", dest="id_file", type=Path, metavar="FILE", help="an id on each line"
    )


def _json(added: ArgumentParser) -> ArgumentParser:
    added.add_argument("--json", action="store_true")
    return added


def _ray(added: ArgumentParser) -> None:
    added.add_argument(
        "--ray-address", dest="train.ray_address", metavar="ADDRESS", help="a Ray cluster"
    )


def _held_out(added: ArgumentParser, split: str | None = None) -> ArgumentParser:
    default = f"default: {split or 'test, if there is one'}"
    added.add_argument("--split", choices=["valid", "test"], default=split, help=default)
    return _json(added)
