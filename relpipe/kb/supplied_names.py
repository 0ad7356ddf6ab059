"""Names for a KB that has only triples, from the mentions that came with the corpus."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import Corpus
from relpipe.corpus.ingesting import read_input, usable
from relpipe.formats.batches import SCHEMAS, read_batches
from relpipe.formats.files import File, corpus_files, is_table
from relpipe.formats.records import Document, Entity
from relpipe.lake.spark_tables import SparkTables


def files_with_mentions(corpus: Corpus | None) -> list[File]:
    """All the corpus's files if its first documents have mentions, and otherwise none."""
    files = corpus_files(corpus) if corpus else []
    if not (corpus and files) or is_table(files[0].uri):
        return []
    first = next(read_batches(files[:1], Document, corpus.format), None)
    return files if first and len(first["mentions"].flatten()) else []


def supplied_names(tables: SparkTables, files: list[File], corpus: Corpus) -> pa.Table:
    documents = usable(read_input(tables.spark, files, Document, corpus.format))
    return mention_names(documents.select("text", F.inline("mentions")))


def mention_names(mentions: DataFrame) -> pa.Table:
    """Entity records, from rows of `text`, `entity_id`, `char_start` and `char_end`."""
    surface = F.substring("text", mentions.char_start + 1, mentions.char_end - mentions.char_start)
    names = mentions.groupBy("entity_id", surface.alias("name")).count().toArrow()
    # The commonest spelling comes first, and so becomes the main name.
    names = names.sort_by([("count", "descending"), ("name", "ascending")])
    return pa.table(
        {
            f.name: names[f.name] if f.name in names.column_names else pa.nulls(len(names), f.type)
            for f in SCHEMAS[Entity]
        }
    )
