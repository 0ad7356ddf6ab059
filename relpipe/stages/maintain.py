"""Maintain: compact the tables, and delete what has been out of use for some days."""

from datetime import timedelta

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.lake import upkeep
from relpipe.lake.retiring import drop_old_models
from relpipe.lake.runs import Run
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress


def maintain(config: Config, keep_days: float = 7, progress: Progress = SILENT) -> Run:
    if not 1 <= keep_days <= 36500:
        raise UserError("--keep-days must be at least 1, or a running query could lose its files")
    lake, keep = Lake.upgraded(config.lake), timedelta(days=keep_days)
    with writing(lake, "maintain", config, progress) as tables:
        run = tables.run
        with run.step("Compacting"):
            run.counts["files_merged_away"] = upkeep.compact(tables)
        with run.step("Vacuuming"):
            run.counts["files_deleted"] = upkeep.vacuum(tables, keep)
            run.counts["training_runs_dropped"] = upkeep.drop_abandoned_training(lake, keep)
            # A training run may be using an old model, checker or index.
            is_idle, teacher = not upkeep.is_training(lake), config.model.teacher
            run.counts["models_deleted"] = drop_old_models(tables, keep, teacher) if is_idle else 0
    return run
