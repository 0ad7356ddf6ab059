"""Purge: take documents out of every table, shard and old version, for good."""

from collections.abc import Sequence

from relpipe.config import Config
from relpipe.corpus.purging import forget_names, remove_documents
from relpipe.errors import UserError
from relpipe.labelled.kind import stored_kind
from relpipe.lake import upkeep
from relpipe.lake.runs import Run
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress
from relpipe.scoring.refreshing import refresh


def purge(
    config: Config, doc_ids: Sequence[str], corpus: str | None = None, progress: Progress = SILENT
) -> Run:
    """A purge that is cut off can be run again."""
    if not doc_ids:
        raise UserError("name the ids of the documents to purge")
    lake = Lake.upgraded(config.lake)
    if upkeep.is_training(lake):
        raise UserError("a training run is reading the examples; try again when it has ended")
    with writing(lake, "purge", config, progress) as tables:
        with tables.timed("Removing the documents"):
            mentioned = remove_documents(tables, corpus, doc_ids)
        refresh(tables, stored_kind(tables, config))
        forget_names(tables, mentioned)
        tables.publish()
        with tables.run.step("Erasing old versions"):
            upkeep.erase_history(tables)
    return tables.run
