"""Changing a corpus's stored sentences, and noting which pairs must be scored again."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.corpus.ingesting import reject
from relpipe.corpus.instances import instances
from relpipe.corpus.linking import can_pair, misflagged, reflagged
from relpipe.formats.batches import EXPECTED
from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables, conformed


def replace_sentences(tables: SparkTables, corpus: str, sentences: DataFrame) -> None:
    before = tables.read("sentences", corpus)
    tables.replace("sentences", sentences, corpus)
    _note_unscored(tables, before, tables.read("sentences", corpus))


def update_sentences(
    tables: SparkTables, corpus: str, added: DataFrame | None, stale: DataFrame
) -> None:
    """Drop the sentences of the `stale` documents, and add others. Copies are flagged anew."""
    stored, stale = tables.read("sentences", corpus), tables.keep(stale)
    new = stored.limit(0) if added is None else conformed(added, "sentences")
    kept, dropped = (stored.join(stale, "doc_id", how) for how in ("anti", "semi"))
    touched = dropped.unionByName(new).filter(can_pair()).select("digest")
    wrong = tables.keep(misflagged(kept.unionByName(new).join(touched, "digest", "semi")))
    to_reflag = kept.join(wrong, "sentence_id", "semi")
    old = tables.keep(dropped.unionByName(to_reflag))
    staying = old.join(stale, "doc_id", "anti")
    _exchange(tables, corpus, old, tables.keep(reflagged(staying.unionByName(new), wrong)))


def unlink_entities(tables: SparkTables, corpus: str, gone: DataFrame) -> int:
    """Remove the mentions of these `entity_id`s, and return how many sentences had any."""
    stored = tables.read("sentences", corpus)
    mentions = stored.select("sentence_id", F.posexplode("mentions.entity_id"))
    lost = mentions.join(gone, mentions.col == gone.entity_id, "semi").groupBy("sentence_id")
    old = tables.keep(stored.join(lost.agg(F.collect_set("pos").alias("lost")), "sentence_id"))
    _exchange(tables, corpus, old, _without_lost_mentions(old))
    return old.count()


def reject_purged(
    rows: DataFrame, tables: SparkTables, corpus: str, doc_id: Column | None = None
) -> DataFrame:
    """Match purged documents by id in this corpus, and by `digest`, if rows have one, in any."""
    if not tables.count("purged"):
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


def _exchange(tables: SparkTables, corpus: str, old: DataFrame, new: DataFrame) -> None:
    if not old.isEmpty():
        tables.exchange("sentences", corpus, "sentence_id", old, new)
    elif new.isEmpty():
        return
    else:
        tables.append("sentences", new, corpus)
    _note_unscored(tables, old, new)


def _note_unscored(tables: SparkTables, before: DataFrame, after: DataFrame) -> None:
    """Note the pairs of the rows that are in only one of the two."""
    if not tables.state.is_done("candidates"):  # Then every pair will be scored.
        return

    def rows(sentences: DataFrame, sign: int) -> DataFrame:
        content = F.xxhash64("sentence_id", "digest", "pairs", "types").alias("content")
        used = sentences.filter("skipped IS NULL")
        return used.select(
            "corpus", "mentions", "pairs", "skipped", content, F.lit(sign).alias("n")
        )

    both = rows(before, -1).union(rows(after, 1))
    differing = both.groupBy("content").agg(F.sum("n").alias("net")).filter("net != 0")
    pairs = instances(both.join(differing, "content", "semi")).select("corpus", *PAIR)
    tables.append("unscored", pairs.distinct())


def _without_lost_mentions(sentences: DataFrame) -> DataFrame:
    """`lost` holds positions in `mentions`. The pairs that remain are renumbered."""
    renumbered = "p.{0} - size(filter(lost, n -> n < p.{0})) AS {0}".format
    kept_pairs = "filter(pairs, p -> NOT arrays_overlap(lost, array(p.head, p.tail)))"
    columns = {
        column: F.expr(f"filter({column}, (x, n) -> NOT array_contains(lost, n))")
        for column in ("mentions", "types")
    }
    pairs = f"transform({kept_pairs}, p -> struct({renumbered('head')}, {renumbered('tail')}))"
    rows = sentences.withColumns(columns | {"pairs": F.expr(pairs)}).filter("size(mentions) > 0")
    no_pair = F.when(F.size("pairs") == 0, "no_pair")
    return rows.withColumn("skipped", F.coalesce("skipped", no_pair))
