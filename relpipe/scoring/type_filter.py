"""Leaving out the findings whose entities are of the wrong types for their relation."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.facts.argument_types import ROLES, Allowed, allowed_kinds, allowed_types
from relpipe.facts.traits import Traits
from relpipe.lake.schemas import FACT

_SURE = 0.7


def with_entities(rows: DataFrame, entities: DataFrame) -> DataFrame:
    """Add what `entities` has on both ends. A mention's type overrides its entity's."""
    for role in ROLES:
        own = entities.select("entity_id", "name", "kind", F.expr("is_new IS TRUE"), "types")
        own = own.toDF(
            *(f"{role}_{column}" for column in ("id", "name", "kind", "is_new")), "types"
        )
        given = F.col(f"{role}_type")
        types = F.when(given.isNotNull(), F.array(given)).otherwise(F.coalesce("types", F.array()))
        rows = rows.join(own, f"{role}_id", "left").fillna(False, [f"{role}_is_new"])
        rows = rows.withColumn(f"{role}_types", F.transform(types, F.lower)).drop("types")
    return rows


def types_of(rows: DataFrame, declared: Iterable[Mapping[str, Any]], traits: Traits) -> Allowed:
    """`rows` are findings, and `declared` the rows of `relations`."""
    counted = _counted(rows.filter("is_known"), lambda role: F.col(f"{role}_types"))
    return allowed_types(declared, counted, traits)


def kinds_of(rows: DataFrame, declared: Sequence[Mapping[str, Any]], traits: Traits) -> Allowed:
    """The model's surest findings stand in for a relation whose KB facts the text seldom shows."""
    known, sure = (
        allowed_kinds(declared, _counted(some, _kind), traits)
        for some in (rows.filter("is_known"), rows.filter(rows.score >= _SURE))
    )
    return sure | known


def fits(types: Allowed, kinds: Allowed) -> Column:
    """The Spark form of `Extractor._fits`."""
    fitting, has_new_end = F.lit(True), F.col("head_is_new") | F.col("tail_is_new")
    for role in ROLES:
        fitting &= F.col(f"{role}_is_new") | _allows(types, role, F.col(f"{role}_types"))
        fitting &= ~has_new_end | _allows(kinds, role, _kind(role))
    return fitting


def _allows(allowed: Allowed, role: str, own: Column) -> Column:
    wanted = _wanted(allowed, role)
    return wanted.isNull() | (F.size(own) == 0) | F.arrays_overlap(own, wanted)


def _kind(role: str) -> Column:
    return F.array_compact(F.array(f"{role}_kind"))


def _counted(rows: DataFrame, types: Callable[[str], Column]) -> list[Any]:
    ends = (F.struct(F.lit(role).alias("role"), types(role).alias("types")) for role in ROLES)
    facts = rows.select(*FACT, F.inline(F.array(*ends))).distinct()
    return facts.filter("size(types) > 0").groupBy("relation", "role", "types").count().collect()


def _wanted(allowed: Allowed, role: str) -> Column:
    listed = {name: types for (name, own), types in allowed.items() if own == role}
    return F.from_json(F.lit(json.dumps(listed)), "map<string, array<string>>")[F.col("relation")]
