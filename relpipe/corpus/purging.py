"""Taking documents out of the tables that hold their text."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import DATASET_CORPUS
from relpipe.corpus.storing import update_sentences
from relpipe.errors import UserError
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables

_DOCUMENT = ["corpus", "doc_id"]


def remove_documents(tables: SparkTables, corpus: str | None, doc_ids: Sequence[str]) -> DataFrame:
    """Remove documents and their exact copies, and return the `entity_id`s that they mentioned.

    `corpus` need not be named if the ids leave no doubt.
    """
    ids = tables.spark.createDataFrame([(each,) for each in set(doc_ids)], "doc_id string")
    documents, purged = tables.read("documents"), tables.read("purged")
    labelled = tables.read("predictions").filter(F.col("corpus") != DATASET_CORPUS)
    known = documents.select(_DOCUMENT).union(labelled.select("corpus", "id"))
    known = known.union(purged.select(_DOCUMENT))
    corpus = _corpus_of(ids, known, corpus, doc_ids)
    named = ids.withColumn("corpus", F.lit(corpus))
    tables.run.counts |= {"corpus": corpus, "purged": named.join(known, _DOCUMENT, "semi").count()}

    found = documents.join(named, _DOCUMENT, "semi")
    copies = documents.join(found.filter("n_sentences > 0"), "digest", "semi")
    found = found.unionByName(copies).distinct()
    is_positional = F.endswith(F.concat_ws(":", "source", "line"), "doc_id")
    is_positional &= F.col("doc_id").contains(":")
    rows = found.select(*_DOCUMENT, "digest", is_positional.alias("is_positional"))
    unseen = named.join(found, _DOCUMENT, "anti")
    new = rows.unionByName(unseen.join(purged, _DOCUMENT, "anti"), True)
    stamped = {"purged_at": F.lit(tables.run.started_at), "run_id": F.lit(tables.run.run_id)}
    tables.append("purged", new.withColumns(stamped).coalesce(1))

    gone = tables.keep(found.select(_DOCUMENT).unionByName(unseen))
    mentions = tables.read("sentences").join(gone, _DOCUMENT, "semi").select(F.inline("mentions"))
    entities = tables.keep(mentions.select("entity_id").distinct())
    for (name,) in gone.select("corpus").distinct().collect():
        _remove(tables, name, gone.filter(gone.corpus == name).select("doc_id"))
    return entities


def forget_names(tables: SparkTables, entities: DataFrame) -> None:
    """Remove from `fact_changes` the names that a purged document may have given these entities.

    Facts that remain take their current names, and withdrawn facts get none. A withdrawn fact's
    rows are deleted if the KB lacks one of its entities, because such an id can spell the name.
    """
    changes, names = tables.read("fact_changes"), ["head_name", "tail_name"]
    kept = changes
    for end in PAIR:
        kept = kept.join(entities.toDF(end), end, "anti")
    touched = changes.join(kept, FACT, "anti").drop(*names)
    current = touched.join(tables.read("facts").select(*FACT, *names), FACT)
    withdrawn = touched.join(tables.read("facts"), FACT, "anti")
    for end in PAIR:
        withdrawn = withdrawn.join(
            tables.read("entities").select("entity_id").toDF(end), end, "semi"
        )
    rows = kept.unionByName(current).unionByName(withdrawn, True)
    tables.replace("fact_changes", rows.hint("rebalance"))


def _corpus_of(ids: DataFrame, known: DataFrame, corpus: str | None, doc_ids: Sequence[str]) -> str:
    if corpus:
        if not known.filter(known.corpus == corpus).head():
            raise UserError(f"the lake has no corpus {corpus}")
        return corpus
    found = known.join(ids, "doc_id", "semi").collect()
    if missing := sorted(set(doc_ids) - {row.doc_id for row in found}):
        raise UserError(
            f"no corpus has a document {missing[0]}; to keep it out all the same, name --corpus"
        )
    only, *others = sorted({row.corpus for row in found})
    if others:
        raise UserError(f"the ids are in both {only} and {others[0]}; name one with --corpus")
    return only


def _remove(tables: SparkTables, corpus: str, ids: DataFrame) -> None:
    gone = tables.read("sentences", corpus).join(ids, "doc_id", "semi").select("sentence_id")
    if corpus == DATASET_CORPUS:
        test = tables.read("examples", "test").select("id", F.inline("sentences"))
        labelled = test.join(gone, "sentence_id", "semi").select("id")
    else:
        labelled = ids.select(ids.doc_id.alias("id"))
    if tables.count("predictions", corpus):
        kept = tables.read("predictions", corpus).join(labelled, "id", "anti")
        tables.replace("predictions", kept, corpus)
    update_sentences(tables, corpus, None, ids)
    for table in ("documents", "sightings"):
        if tables.count(table, corpus):
            tables.replace(table, tables.read(table, corpus).join(ids, "doc_id", "anti"), corpus)
