"""Maintain: compact the tables, and delete what has been out of use for some days."""

from datetime import timedelta

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.lake import upkeep
from relpipe.lake.runs import Run, recorded_run
from relpipe.lake.tables import Lake
from relpipe.lake.transaction import transaction
from relpipe.progress import SILENT, Progress


def maintain(config: Config, keep_days: float = 7, progress: Progress = SILENT) -> Run:
    if not 1 <= keep_days <= 36500:
        raise UserError("--keep-days must be at least 1, or a running query could lose its files")
    lake, keep = Lake.upgraded(config.lake), timedelta(days=keep_days)
    with (
        lake.writing() as confirm,
        recorded_run(lake, "maintain", config, progress) as run,
        transaction(run, confirm),
    ):
        with run.step("Compacting"):
            run.counts["files_merged_away"] = upkeep.compact(lake)
        with run.step("Vacuuming"):
            run.counts["files_deleted"] = upkeep.vacuum(lake, keep)
            run.counts["training_runs_dropped"] = upkeep.drop_abandoned_training(lake, keep)
    return run
