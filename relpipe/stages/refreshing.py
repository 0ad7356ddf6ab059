"""Carrying a change to the stored sentences or reviews through to the examples and the facts."""

from relpipe.bags.examples import update_bags
from relpipe.config import DATASET_CORPUS, Config
from relpipe.labelled.importing import store_labelled
from relpipe.labelled.tables import still_stored
from relpipe.lake import history, registry
from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.scoring.candidates import update_candidates
from relpipe.scoring.publishing import update_facts


def refresh(tables: SparkTables, config: Config) -> None:
    """No input is read, and the facts keep the model and settings that they were scored with."""
    notes = tables.lake.notes("examples", tables.lake.version("examples"))
    notes.pop("run_id", None)
    if notes.get("kind") == "sentences":
        examples = still_stored(tables.read("examples"), tables.read("sentences", DATASET_CORPUS))
        store_labelled(tables, examples, notes)
    elif notes:
        is_given = notes["corpus"] == DATASET_CORPUS
        splits = tables.read("bags").select(*PAIR, "split") if is_given else None
        update_bags(tables, notes, config, splits)

    scored = history.last_scoring(tables.lake)
    if scored:
        config = config.model_copy(update={"score": scored.settings})
    # A `score` that was killed after its commit has left facts, but no good run.
    if scored or tables.changes.files("candidates"):
        model_id = tables.run.model_id = (
            scored.model_id if scored else registry.resolve(tables.lake)
        )
        update_candidates(tables, model_id, config)
        update_facts(tables, model_id, config)
