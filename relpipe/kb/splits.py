"""Which split an entity pair is in."""

from pyspark.sql import Column
from pyspark.sql import functions as F

_STEPS = 1_000_000


def draw(*columns: Column | str) -> Column:
    """A number in [0, 1) that looks random, but depends on `columns` alone."""
    return F.pmod(F.xxhash64(*columns), F.lit(_STEPS)) / _STEPS


def unordered_pair() -> list[Column]:
    return [F.least("head_id", "tail_id"), F.greatest("head_id", "tail_id")]


def split_of_pair(valid_share: float, test_share: float) -> Column:
    """A pair and its reverse share a split, whatever the seed and however the corpus grows."""
    return split_by(unordered_pair(), valid_share, test_share)


def split_by(key: list[Column], valid_share: float, test_share: float) -> Column:
    number = draw(*key)
    return (
        F.when(number < valid_share, "valid")
        .when(number >= 1 - test_share, "test")
        .otherwise("train")
    )
