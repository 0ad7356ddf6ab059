"""Writing what was read to the lake."""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import DataFrame

from relpipe.bags.sources import Account, LinkedCorpus
from relpipe.lake.spark_tables import SparkTables


def store_corpus(tables: SparkTables, name: str, corpus: LinkedCorpus) -> None:
    """Replace one corpus's rows and leave the others'."""
    tables.replace("documents", corpus.documents, [name])
    tables.replace("sentences", corpus.sentences, [name])


def store_accounts(tables: SparkTables, accounts: Sequence[Account]) -> None:
    rejects = reduce(DataFrame.union, (account.rejects for account in accounts))
    tables.replace("rejects", rejects.coalesce(len(accounts)), [a.input_name for a in accounts])
    tables.run.counts |= {account.input_name: account.counts for account in accounts}
