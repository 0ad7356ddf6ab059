"""An instance is one sentence with one ordered pair of its mentions."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def instances(sentences: DataFrame) -> DataFrame:
    """One row per sentence and ordered pair, with the two mentions' spans."""
    paired = sentences.filter(F.col("skipped").isNull())
    return with_ends(paired.select("*", F.posexplode("pairs").alias("pair_number", "pair")))


def with_ends(sentences: DataFrame) -> DataFrame:
    """Replace each row's `pair`, one of its `pairs`, with the two mentions' ids and spans."""
    paired = sentences.select("*", "pair.*")
    columns = {
        f"{role}_{name}": F.col("mentions")[F.col(role)][field]
        for role in ("head", "tail")
        for name, field in (("id", "entity_id"), ("start", "char_start"), ("end", "char_end"))
    }
    return paired.withColumns(columns).drop("mentions", "pairs", "skipped", "pair")
