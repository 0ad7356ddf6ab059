"""Purge: take documents out of every table, shard and old version, for good."""

from collections.abc import Sequence

from relpipe.config import Config
from relpipe.corpus.purging import forget_names, remove_documents
from relpipe.errors import UserError
from relpipe.lake import upkeep
from relpipe.lake.runs import Run
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress
from relpipe.stages.refreshing import refresh
from relpipe.stages.writing import writing


def purge(
    config: Config, doc_ids: Sequence[str], corpus: str | None = None, progress: Progress = SILENT
) -> Run:
    """If it is cut off, run it again."""
    if not doc_ids:
        raise UserError("name the ids of the documents to purge")
    lake = Lake.upgraded(config.lake)
    upkeep.require_no_training(lake)
    with writing(lake, "purge", config, progress) as tables:
        with tables.step("Removing the documents"):
            mentioned = remove_documents(tables, corpus, doc_ids)
        refresh(tables, config)
        forget_names(tables, mentioned)
        tables.changes.commit()
        with tables.run.step("Erasing old versions"):
            upkeep.erase_history(lake)
    return tables.run
