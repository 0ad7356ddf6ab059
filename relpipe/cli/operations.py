"""Keeping a lake that runs on a schedule."""

from argparse import Namespace

from relpipe.cli import status_report, summaries
from relpipe.cli.options import config_of, show
from relpipe.cli.progress import shown_progress
from relpipe.errors import UserError


def models(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages import models

    match options.names:
        case [] | ["list"]:
            return show(models.list_models(config), status_report.models, options)
        case ["promote", name]:
            current = models.promote(config, name)
        case ["rollback"]:
            current = models.roll_back(config)
        case _:
            raise UserError("models takes list, promote MODEL or rollback")
    print(f"{current} is current. The facts follow it after:")
    return print(f"  {summaries.next_command(options, 'score')}")


def status(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.status import status

    show(status(config, max(0, options.runs)), status_report.status, options)


def maintain(options: Namespace) -> None:
    config = config_of(options)
    from relpipe.stages.maintain import maintain

    with shown_progress() as progress:
        counts = maintain(config, options.keep_days, progress).counts
    print(f"Compaction left {counts['files_merged_away']:,} fewer files.")
    print(
        "Deleted {files_deleted:,} old files, {models_deleted:,} old models "
        "and {training_runs_dropped:,} abandoned training runs.".format(**counts)
    )


def purge(options: Namespace) -> None:
    config, ids = config_of(options), list(options.names)
    try:
        if options.id_file:
            ids += filter(None, map(str.strip, options.id_file.read_text("utf-8-sig").splitlines()))
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{options.id_file}: cannot be read as UTF-8 text: {error}") from None
    from relpipe.stages.purge import purge

    with shown_progress() as progress:
        counts = purge(config, ids, options.corpus, progress).counts
    print(f"Purged {counts['purged']:,} documents of {counts['corpus']}.")
    if unseen := len(set(ids)) - counts["purged"]:
        print(f"It has no document with {unseen:,} of the ids; those will be kept out too.")
    summaries.changed(counts)
