"""What reading an input gives, whichever kind it is."""

from typing import Any, NamedTuple

from pyspark.sql import DataFrame

from relpipe.text.name_index import NameIndex


class KnowledgeBase(NamedTuple):
    entities: DataFrame
    triples: DataFrame
    names: NameIndex


class LinkedCorpus(NamedTuple):
    documents: DataFrame
    sentences: DataFrame


class Account(NamedTuple):
    input_name: str
    rejects: DataFrame
    counts: dict[str, Any]
