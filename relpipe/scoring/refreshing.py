"""Carrying a change to the stored sentences or reviews through to the examples and the facts."""

from relpipe.bags.kind import Kind
from relpipe.kb.new_entities import update_new_entities
from relpipe.lake import registry
from relpipe.lake.spark_tables import SparkTables
from relpipe.scoring.candidates import update_candidates
from relpipe.scoring.publishing import update_facts


def refresh(tables: SparkTables, kind: Kind) -> None:
    """No input is read, and the facts keep the model and settings that they were scored with."""
    config, source, scored = kind.config, tables.state.examples, tables.state.scoring
    update_new_entities(tables)
    if source:
        kind.refresh_examples(tables, source.corpus)
    if scored:
        config = config.model_copy(update={"score": scored.settings})
    # In format 2, a killed `score` could leave facts and no record of how they were scored.
    if scored or tables.count("candidates"):
        tables.run.model_id = scored.model_id if scored else registry.resolve(tables.lake)
        update_candidates(tables, tables.run.model_id, config)
        update_facts(tables, tables.run.model_id, config)
