"""Updating a corpus's tables from its files. Only changed files are read."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import Config, Corpus
from relpipe.corpus.ingesting import (
    IF_MEANT,
    REPEATS,
    account,
    read_input,
    reject_repeats,
    store_rejects,
    usable,
)
from relpipe.corpus.linking import link_documents, linked_sentences, misflagged, reflagged
from relpipe.corpus.sighting import update_sightings
from relpipe.corpus.storing import reject_purged, replace_sentences, update_sentences
from relpipe.errors import UserError
from relpipe.formats.delta_files import data_files
from relpipe.formats.files import File, corpus_files
from relpipe.formats.records import Document
from relpipe.lake.spark_tables import SparkTables
from relpipe.models.hub import at_commit
from relpipe.text.cleaning import TEXT_VERSION

_MOST_LOST = 0.5  # of a corpus's documents in one run
_FEW_DOCUMENTS = 100  # A smaller loss is probably intended.


def update_corpus(tables: SparkTables, name: str, corpus: Corpus, config: Config) -> None:
    key = f"corpus.{name}"
    files = [file for found in corpus_files(corpus, name) for file in data_files(found)]
    limits = config.bags.model_dump(include={"window", "max_entities", "max_tokens"})
    inputs: dict[str, object] = {
        "linking": [tables.state.name_index, limits, config.linker, TEXT_VERSION],
        "reading": [corpus.model_dump(exclude={"name", "paths"}), tables.signature("purged")],
    }
    # A document with no id is named after its file. A file with no stamp is read by every run.
    inputs |= {f"file {f.source}": [f.name, f.stamp or tables.run.run_id] for f in files}
    step, changes = tables.compare(key, inputs), {"linked": 0, "removed": 0}
    if step.changed:
        is_linked = "linking" not in step.changed
        changed = [f for f in files if step.changed & {"linking", "reading", f"file {f.source}"}]
        with tables.timed(f"Linking {name}"):
            if ner := config.linker.ner:
                tables.note_device()
                commits = tables.state.ner_commits
                commits[ner] = commits.get(ner) or at_commit(ner)
            rows = _current_rows(tables, name, files, changed, corpus, config, is_linked)
            counts = {"documents": account(rows, f"corpus {name}", config.max_reject_share)}
            changes = _count_changes(tables.read("documents", name), rows, files, tables.full)
            _store(tables, name, rows, counts, is_linked)
            stored = tables.read("sentences", name)
            step.counts = counts | count_sentences(usable(rows), stored)
    tables.run.counts[key] = step.counts | {"changes": changes}


def _store(
    tables: SparkTables, name: str, rows: DataFrame, counts: dict[str, Any], is_linked: bool
) -> None:
    """If the corpus `is_linked` with the current index, unchanged documents keep their rows."""
    documents = usable(rows).withColumns({"corpus": F.lit(name), "source": F.col("file")})
    if "sightings" in documents.columns:
        added = linked_sentences(update_sightings(tables, name, documents))
    else:
        added = linked_sentences(documents.filter("is_new"))
        tables.clear("sightings", name)
    if is_linked:
        stale = tables.read("documents", name).join(documents, ["doc_id", "digest"], "anti")
        update_sentences(tables, name, added, stale.select("doc_id"))
    else:
        replace_sentences(tables, name, reflagged(added, tables.keep(misflagged(added))))
    store_rejects(tables, f"corpus.{name}", [rows], counts)
    n_files = 1 + counts["documents"]["used"] // 1_000_000
    tables.replace("documents", documents.coalesce(n_files), name)


def _current_rows(
    tables: SparkTables,
    name: str,
    files: Sequence[File],
    changed: Sequence[File],
    corpus: Corpus,
    config: Config,
    is_linked: bool,
) -> DataFrame:
    """Return a row for each record of `files`. Rows with `is_new` also hold their sentences."""
    stored, rejected = tables.read("documents", name), tables.read("rejects", f"corpus.{name}")
    to_read = {file.source for file in changed}
    # Reread files with duplicate ids: the document that held the id may have been deleted.
    if len(changed) < len(files) and tables.count("rejects", f"corpus.{name}"):
        repeats = rejected.filter(rejected.reason.startswith(REPEATS)).select("file").distinct()
        to_read |= {row.file for row in repeats.collect()}
    wanted = [file for file in files if file.source in to_read]
    rows = read_input(tables.spark, wanted, Document, corpus.format, spread_by="doc_id")

    digest = F.xxhash64(F.coalesce("title", F.lit("")), F.lit(0), "text", F.to_json("mentions"))
    rows = reject_purged(rows.withColumn("digest", digest), tables, name)
    known = stored.filter(F.lit(is_linked)).select(
        "doc_id", "digest", stored.n_sentences.alias("n")
    )
    rows = rows.join(known, ["doc_id", "digest"], "left").withColumn("is_new", F.col("n").isNull())
    rows = rows.withColumns({c: F.when(rows.is_new, F.col(c)) for c in ("text", "mentions")})
    rows = link_documents(rows, tables.lake.name_index(), config, tables.state.ner_commits)
    rows = tables.keep(rows.withColumn("n_sentences", F.coalesce("n", "n_sentences")))

    if unread := [(file.source,) for file in files if file.source not in to_read]:
        unchanged = F.broadcast(tables.spark.createDataFrame(unread, "file string"))
        for kept in (stored.withColumnRenamed("source", "file"), rejected):
            kept = kept.join(unchanged, "file").drop("corpus", "input")
            rows = rows.unionByName(kept.withColumn("is_new", F.lit(False)), True)
    return reject_repeats(rows, "doc_id", tables)


def _count_changes(
    stored: DataFrame, rows: DataFrame, files: Sequence[File], full: bool
) -> dict[str, int]:
    """Stop if the loss looks like an accident: an emptied file, or most of the corpus."""
    before = stored.select("doc_id", "source")
    after = usable(rows).select("doc_id", "is_new")
    is_lost = F.col("is_new").isNull()
    linked, had, lost = (
        before.join(after, "doc_id", "full")
        .agg(F.count_if("is_new"), F.count("source"), F.count_if(is_lost))
        .collect()[0]
    )
    if lost and not full:
        has_records = rows.filter("severity IS NULL OR severity = 'expected'").select("file")
        bare = before.select(before.source.alias("file")).distinct().subtract(has_records)
        if emptied := sorted({row.file for row in bare.collect()} & {f.source for f in files}):
            raise UserError(f"{emptied[0]} had documents and now has none; {IF_MEANT}")
        if lost > max(_FEW_DOCUMENTS, _MOST_LOST * had):
            raise UserError(f"{lost:,} of a corpus's {had:,} documents have gone; {IF_MEANT}")
    return {"linked": linked, "removed": lost}


def count_sentences(documents: DataFrame, sentences: DataFrame) -> dict[str, dict[str, int]]:
    """Count the sentences, and multi-sentence passages, that were used or skipped, by reason."""
    read = documents.agg(F.sum("n_sentences")).collect()[0][0]
    kind = F.when(F.col("span") == 1, "sentences").otherwise("passages")
    counts: dict[str, dict[str, int]] = {"sentences": {"read": 0, "used": 0}}
    for key, outcome, n in sorted(
        sentences.groupBy(kind, F.coalesce("skipped", F.lit("used"))).count().collect()
    ):
        counts.setdefault(key, {"read": 0, "used": 0})[outcome] = n
        counts[key]["read"] += n
    counts["sentences"] |= {"read": read, "no_entity": read - counts["sentences"]["read"]}
    return counts
