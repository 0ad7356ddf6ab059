"""A Delta table as its data files, so that tasks share them and a run reads only the new ones."""

from urllib.parse import unquote

import pyarrow as pa

from relpipe.formats.columnar import opened_delta
from relpipe.formats.files import File, stamp_of
from relpipe.formats.records import Document
from relpipe.formats.tabular import columns_for


def data_files(corpus: File) -> list[File]:
    """The table stays whole if its files alone would give other rows, or rows have no ids."""
    if not corpus.is_delta:
        return [corpus]
    with opened_delta(corpus) as table:
        headings, about = [field.name for field in table.schema().fields], table.metadata()
        stored = pa.table(table.get_add_actions(flatten=False))
    found = columns_for(Document, corpus).require(headings, corpus)
    paths = list(map(unquote, stored["path"].to_pylist()))
    has_deletions = "deletion_vector" in stored.column_names and any(
        stored["deletion_vector"].is_valid().to_pylist()
    )
    if (
        "id" not in found
        or has_deletions
        or {*found.values()} & {*about.partition_columns}
        or about.configuration.get("delta.columnMapping.mode", "none") != "none"
        or any(":/" in path for path in paths)  # A shallow clone's lie in another table.
    ):
        return [corpus]
    sizes, times = (stored[name].to_pylist() for name in ("size_bytes", "modification_time"))
    return [
        corpus._replace(
            uri=f"{corpus.uri}/{path}",
            name=f"{corpus.name}/{path}",
            size=size,
            is_delta=False,
            stamp=stamp_of(size, time, found),
            table_columns=found,
        )
        for path, size, time in sorted(zip(paths, sizes, times, strict=True))
    ] or [corpus]
