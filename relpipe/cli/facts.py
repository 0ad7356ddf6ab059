"""Reading, reviewing and exporting the facts."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path

from relpipe.cli import fact_reports, printing, summaries
from relpipe.cli.options import config_of, show
from relpipe.cli.progress import shown_progress
from relpipe.errors import UserError


def sql(options: Namespace) -> None:
    from relpipe.lake.query import query
    from relpipe.lake.tables import Lake

    result = query(Lake.open(config_of(options).lake), options.query)
    printing.FORMATS[options.format](result.columns, result.rows)


def extract(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.extract import extract

    facts, mentions = extract(config, os.fsencode(options.text).decode(errors="replace"))
    shown = ["head_name", "relation", "tail_name", "score", "probability", "accepted", "in_kb"]
    if options.json:
        print(json.dumps(facts, indent=2, ensure_ascii=False))
    elif facts:
        printing.print_table(shown, [[fact[column] for column in shown] for fact in facts])
    if not facts:
        print(fact_reports.nothing_found(mentions), file=sys.stderr if options.json else sys.stdout)


def why(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.why import why

    asked = (
        os.fsencode(part).decode(errors="replace")
        for part in (options.head, options.relation, options.tail)
    )
    show(why(config, *asked), fact_reports.why, options)


def report(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.report import report

    print(f"Wrote the report to {report(config, options.out, options.facts)}")


def review(options: Namespace) -> None:
    config, files = config_of(options), options.names or ["review.xlsx"]
    from relpipe.stages.review import export_review, import_review

    if options.action == "import":
        with shown_progress() as progress:
            counts = import_review(config, files, progress).counts
        fact_reports.reviewed(counts)
    elif len(files) > 1:
        raise UserError("review export writes one file")
    else:
        written = export_review(
            config, Path(files[0]), options.limit, options.relation, options.corpus, options.audit
        )
        print(
            f"Wrote {written:,} facts to {files[0]}. Put yes or no under verdict, save, then type:"
        )
        print(f"  {summaries.next_command(options, 'review import', files[0])}")


def export(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.export import export

    written = export(config, options.path, options.format, options.new, options.base)
    print(
        f"Wrote {written:,} {'rows' if options.format == 'opennre' else 'facts'} to {options.path}"
    )


def register(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.register import register, statements

    if options.print:
        print(*(f"{statement};" for statement in statements(config, options.database)), sep="\n")
        return
    with shown_progress() as progress:
        register(config, options.database, progress)
    print(f"Registered. In a spark-sql with Delta: SELECT * FROM {options.database}.facts")
