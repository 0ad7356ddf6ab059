"""Leaving out the findings whose entities are of the wrong types for their relation."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.facts.argument_types import ROLES, Allowed, allowed_types
from relpipe.facts.traits import Traits
from relpipe.lake.schemas import FACT


def with_entities(rows: DataFrame, entities: DataFrame) -> DataFrame:
    """Add both entities' names and lower-case types. A mention's type overrides its entity's."""
    for role in ROLES:
        own = entities.select(entities.entity_id.alias(f"{role}_id"), "name", "types")
        given = F.col(f"{role}_type")
        types = F.when(given.isNotNull(), F.array(given)).otherwise(F.coalesce("types", F.array()))
        rows = rows.join(own, f"{role}_id", "left").withColumnRenamed("name", f"{role}_name")
        rows = rows.withColumn(f"{role}_types", F.transform(types, F.lower)).drop("types")
    return rows


def types_of(rows: DataFrame, declared: Iterable[Mapping[str, Any]], traits: Traits) -> Allowed:
    """`rows` are findings, and `declared` the rows of `relations`."""
    ends = (F.struct(F.lit(r).alias("role"), F.col(f"{r}_types").alias("types")) for r in ROLES)
    known = rows.filter("is_known").select(*FACT, F.inline(F.array(*ends))).distinct()
    counted = known.filter("size(types) > 0").groupBy("relation", "role", "types").count()
    return allowed_types(declared, counted.collect(), traits)


def fits(allowed: Allowed) -> Column:
    """The Spark form of `facts.argument_types.fits`."""
    fitting = F.lit(True)
    for role in ROLES:
        listed = {name: types for (name, own), types in allowed.items() if own == role}
        wanted = F.from_json(F.lit(json.dumps(listed)), "map<string, array<string>>")[
            F.col("relation")
        ]
        own = F.col(f"{role}_types")
        fitting &= wanted.isNull() | (F.size(own) == 0) | F.arrays_overlap(own, wanted)
    return fitting
