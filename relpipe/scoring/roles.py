"""Counting in Spark what `relpipe.facts.roles` needs."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from relpipe.facts.roles import role_fit
from relpipe.kb.new_entities import has_new_end
from relpipe.lake.schemas import PAIR


def with_role_fit(facts: DataFrame) -> DataFrame:
    """Add `role_fit`, as `Roles.fit` gives it."""
    is_found = F.col("is_listed") & F.col("seen_in_training") & ~has_new_end()
    found, held = is_found.cast("int"), (is_found & F.col("is_known")).cast("int")
    share = (F.sum(held) / F.greatest(F.sum(found), F.lit(1))).alias("usual_share")
    shares = F.broadcast(facts.groupBy("relation").agg(share))
    head, tail = (
        role_fit(
            F.sum(held).over(role) - held, F.sum(found).over(role) - found, F.col("usual_share")
        )
        for role in (Window.partitionBy("relation", end) for end in PAIR)
    )
    return facts.join(shares, "relation").withColumn("role_fit", head * tail).drop("usual_share")
