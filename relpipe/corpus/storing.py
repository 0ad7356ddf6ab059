"""Changing the stored sentences of a corpus, by rewriting only the files that must change."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.corpus.ingesting import reject
from relpipe.corpus.linking import can_pair, misflagged, reflagged
from relpipe.formats.batches import EXPECTED
from relpipe.lake.spark_tables import SparkTables, conformed


def update_sentences(
    tables: SparkTables, corpus: str, added: DataFrame | None, stale: DataFrame | None
) -> None:
    """Drop the sentences of the `stale` documents, or of all if that is None, and add others."""
    files = tables.changes.files("sentences", corpus)
    stored = tables.read_files("sentences", files)
    new = stored.limit(0) if added is None else conformed(added, "sentences")
    if stale is None:
        wrong = tables.keep(misflagged(new))
        tables.replace("sentences", reflagged(new, wrong), corpus)
        return

    stale = tables.keep(stale)
    kept, dropped = (stored.join(stale, "doc_id", how) for how in ("anti", "semi"))
    touched = dropped.unionByName(new, True).filter(can_pair()).select("digest")
    wrong = tables.keep(misflagged(kept.unionByName(new, True).join(touched, "digest", "semi")))
    names = wrong.select("file_name").union(dropped.select("file_name")).distinct().collect()
    affected = {row.file_name for row in names}
    files = [file for file in files if file.path.rpartition("/")[2] in affected]
    survivors = tables.read_files("sentences", files).join(stale, "doc_id", "anti")
    tables.rewrite("sentences", reflagged(survivors.unionByName(new, True), wrong), files)


def reject_purged(
    rows: DataFrame, tables: SparkTables, corpus: str, doc_id: Column | None = None
) -> DataFrame:
    """By their id in this corpus, and by their `digest`, if they have one, in any."""
    if not tables.changes.files("purged"):
        return rows
    purged = tables.read("purged")
    ids = purged.filter((purged.corpus == corpus) & F.expr("is_positional IS NOT TRUE"))
    keys = [(F.col("doc_id") if doc_id is None else doc_id, ids.select("doc_id"))]
    if "digest" in rows.columns:
        keys.append((F.col("digest"), purged.select("digest")))
    for own, values in keys:
        marked = rows.join(values.distinct().toDF("purged"), own == F.col("purged"), "left")
        rows = reject(marked, F.col("purged").isNotNull(), "purged", EXPECTED).drop("purged")
    return rows
