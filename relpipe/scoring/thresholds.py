"""Choosing the threshold for `score.precision`, and accepting facts by it. Neither needs Spark."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import Score
from relpipe.facts import precisions
from relpipe.facts.standards import Standards
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.tables import DataFile


def set_threshold(
    tables: SparkTables, metrics: Sequence[Mapping[str, Any]], settings: Score
) -> Standards:
    """Store `metrics` as `relation_metrics`, with the threshold and what follows from it."""
    table = tables.small_rows("precisions")
    threshold = precisions.threshold_for(table, settings.precision)
    figures = precisions.at_threshold(table, threshold)
    rows = [
        {**row, "threshold": threshold, **figures.get(row["relation"], precisions.NOTHING)}
        for row in metrics
    ]
    tables.replace_small("relation_metrics", rows)
    standards = Standards.stored(rows, settings.min_support)
    assert standards
    return standards


def accept_anew(tables: SparkTables, settings: Score) -> None:
    """Rewrite `facts` a file at a time, when only the precision has changed."""
    standards = set_threshold(tables, tables.small_rows("relation_metrics"), settings)
    facts: list[DataFile] = []
    changes: list[DataFile] = []
    replaced = []
    for file in tables.changes.files("facts"):
        old = tables.lake.parquet("facts", file).read()
        new = standards.decided(old)
        if len(changed := _changes(old, new, tables)):
            replaced.append(file)
            facts += tables.write_arrow("facts", new)
            changes += tables.write_arrow("fact_changes", changed)
    tables.changes.change("facts", facts, replaced)
    tables.changes.change("fact_changes", changes)
    if changes:
        tables.run.counts["changes"] = {"changed": sum(file.rows for file in changes)}


def _changes(old: pa.Table, new: pa.Table, tables: SparkTables) -> pa.Table:
    differs = pc.or_(
        pc.not_equal(old["accepted"], new["accepted"]),
        pc.not_equal(old["conflict"].fill_null(""), new["conflict"].fill_null("")),
    )
    old, new = old.filter(differs), new.filter(differs)
    columns = {name: new[name] for name in new.column_names}
    for name in ("score", "accepted", "in_kb"):
        columns |= {f"{name}_before": old[name], f"{name}_after": new[name]}
    same = {"run_id": tables.run.run_id, "changed_at": tables.run.started_at, "change": "changed"}
    return pa.table(columns | {name: pa.repeat(value, len(new)) for name, value in same.items()})
