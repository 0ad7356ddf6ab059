"""Taking documents out of the tables that hold their text."""

from collections.abc import Sequence

from pyspark.sql import functions as F

from relpipe.bags.storing import update_sentences
from relpipe.config import DATASET_CORPUS
from relpipe.errors import UserError
from relpipe.lake.spark_tables import SparkTables


def remove_documents(tables: SparkTables, corpus: str | None, doc_ids: Sequence[str]) -> str:
    """Gives their corpus, which need not be named if the ids leave no doubt."""
    ids = tables.spark.createDataFrame([(each,) for each in set(doc_ids)], "doc_id string")
    known = (
        tables.read("documents")
        .select("corpus", "doc_id")
        .union(
            tables.read("predictions")
            .select("corpus", "id")
            .filter(F.col("corpus") != DATASET_CORPUS)
        )
        .union(tables.read("purged").select("corpus", "doc_id"))
    )
    if not corpus:
        found = known.join(ids, "doc_id", "semi").collect()
        if missing := sorted(set(doc_ids) - {row.doc_id for row in found}):
            raise UserError(
                f"no corpus has a document {missing[0]}; to keep it out all the same, name --corpus"
            )
        corpus, *others = sorted({row.corpus for row in found})
        if others:
            raise UserError(f"the ids are in both {corpus} and {others[0]}; name one with --corpus")
    elif not known.filter(known.corpus == corpus).head():
        raise UserError(f"the lake has no corpus {corpus}")

    documents = tables.read("documents", corpus)
    tables.run.counts["purged"] = (
        known.filter(known.corpus == corpus).join(ids, "doc_id", "semi").distinct().count()
    )
    rows = ids.withColumns(
        {
            "corpus": F.lit(corpus),
            "purged_at": F.lit(tables.run.started_at),
            "run_id": F.lit(tables.run.run_id),
        }
    )
    tables.rewrite(
        "purged", rows.join(tables.read("purged"), ["corpus", "doc_id"], "anti").coalesce(1)
    )
    gone = tables.read("sentences", corpus).join(ids, "doc_id", "semi").select("sentence_id")
    if corpus == DATASET_CORPUS:
        test = tables.read("examples", "test").select("id", F.inline("sentences"))
        labelled = test.join(gone, "sentence_id", "semi").select("id")
    else:
        labelled = ids.select(ids.doc_id.alias("id"))
    tables.replace(
        "predictions", tables.read("predictions", corpus).join(labelled, "id", "anti"), corpus
    )
    update_sentences(tables, corpus, None, ids)
    tables.replace("documents", documents.join(ids, "doc_id", "anti"), corpus)
    return corpus
