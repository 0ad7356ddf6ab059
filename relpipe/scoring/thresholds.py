"""Choosing the threshold for `score.precision`, and accepting facts by it. Neither needs Spark."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from relpipe.config import Score
from relpipe.facts import precisions
from relpipe.facts.standards import Standards
from relpipe.lake.query import all_rows
from relpipe.lake.schemas import arrow_schema
from relpipe.lake.spark_tables import SparkTables


def set_threshold(
    tables: SparkTables, metrics: Sequence[Mapping[str, Any]], settings: Score
) -> Standards:
    """Store `metrics` as `relation_metrics`, with the threshold and what follows from it."""
    table = all_rows(tables.lake, "precisions")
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
    standards = set_threshold(tables, all_rows(tables.lake, "relation_metrics"), settings)
    files, schema = tables.lake.files("facts"), arrow_schema("facts")
    changes = [arrow_schema("fact_changes").empty_table()]

    def decided() -> Iterator[pa.RecordBatch]:
        for file in files:
            old = tables.lake.parquet("facts", file).read()
            new = standards.decided(old)
            changed = _changes(old, new, tables).select(changes[0].column_names)
            changes.append(changed.cast(changes[0].schema))
            yield from new.select(schema.names).cast(schema).to_batches()

    tables.write_arrow("facts", pa.RecordBatchReader.from_batches(schema, decided()), "overwrite")
    if len(changed := pa.concat_tables(changes)):
        tables.write_arrow("fact_changes", changed, "append")
        tables.run.counts["changes"] = {"changed": len(changed)}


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
