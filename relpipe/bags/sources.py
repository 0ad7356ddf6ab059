"""What reading an input gives, whichever kind it is."""

from typing import Any, NamedTuple

from pyspark.sql import DataFrame


class KnowledgeBase(NamedTuple):
    entities: DataFrame  # the table's columns, and `prominence`
    triples: DataFrame


class LinkedCorpus(NamedTuple):
    documents: DataFrame
    sentences: DataFrame


class Account(NamedTuple):
    input_name: str
    rejects: DataFrame
    counts: dict[str, Any]
