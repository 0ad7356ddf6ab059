"""Finding symmetric, inverse and single-valued relations, and writing each fact one way."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.config import RelationSettings
from relpipe.errors import UserError
from relpipe.facts.traits import Traits
from relpipe.lake.schemas import FACT

_ENOUGH = {"symmetric": 20, "single_valued": 50}  # the fewest triples, or heads, to infer from
_MIRRORED_SHARE = 0.6  # KBs are incomplete, but no one-way relation comes near this.
_SINGLE_SHARE = 0.98


def traits_of(triples: DataFrame, declared: Mapping[str, RelationSettings]) -> Traits:
    """Take the traits that the config declares, and infer the others from the KB."""
    mirrors = triples.select(*FACT[::-1], F.lit(1)).toDF(*FACT, "mirrored")
    by_head = (
        triples.join(mirrors, FACT, "left")
        .groupBy("relation", "head_id")
        .agg(F.count("*").alias("n"), F.count("mirrored").alias("mirrored"))
    )
    figures = by_head.groupBy("relation").agg(
        F.sum("n"), F.sum("mirrored"), F.count("*"), F.count_if(F.col("n") == 1)
    )
    inverses = {name: given.inverse for name, given in declared.items() if given.inverse}
    paired, found = {*inverses, *inverses.values()}, figures.collect()
    absent = ({*declared} | paired) - {row[0] for row in found}
    if unknown := sorted(absent - {name for name, given in declared.items() if given.phrase}):
        raise UserError(
            f"relations: the KB has no relation {unknown[0]} to extract; give it a phrase"
        )
    symmetric, single_valued = set(), set()
    for name, n, mirrored, heads, single in [*found, *((name, 0, 0, 0, 0) for name in absent)]:
        given = declared.get(name, RelationSettings())
        seems_symmetric = n >= _ENOUGH["symmetric"] and mirrored >= _MIRRORED_SHARE * n
        seems_single = heads >= _ENOUGH["single_valued"] and single >= _SINGLE_SHARE * heads
        if seems_symmetric and name not in paired if given.symmetric is None else given.symmetric:
            symmetric.add(name)
        if seems_single if given.single_valued is None else given.single_valued:
            single_valued.add(name)
    return Traits(sorted(symmetric), inverses, sorted(single_valued))


def canonical(rows: DataFrame, traits: Traits) -> DataFrame:
    """Swap head and tail wherever `Traits.canonical` would."""
    relation = F.col("relation")
    is_backward = relation.isin(traits.symmetric) & (F.col("head_id") > F.col("tail_id"))
    return _turned(rows, traits, is_backward | relation.isin(list(traits.inverses.values())))


def both_ways(rows: DataFrame, traits: Traits) -> DataFrame:
    """Add the reverse of each row whose relation is symmetric or has an inverse."""
    has_mirror = rows.filter(F.col("relation").isin(list(traits.mirrors)))
    return rows.unionByName(_turned(has_mirror, traits, F.lit(True)))


def swapped(rows: DataFrame, where: Column) -> dict[str, Column]:
    """The head's and the tail's columns, swapped in the rows where `where` holds."""
    return {
        f"{own}_{part}": F.when(where, F.col(f"{other}_{part}")).otherwise(F.col(f"{own}_{part}"))
        for own, other in (("head", "tail"), ("tail", "head"))
        for part in ("id", "start", "end", "type")
        if f"{own}_{part}" in rows.columns
    }


def _turned(rows: DataFrame, traits: Traits, where: Column) -> DataFrame:
    if not traits.mirrors:
        return rows
    mirror = F.create_map(*(F.lit(name) for pair in traits.mirrors.items() for name in pair))
    relation = F.when(where, mirror[F.col("relation")]).otherwise(F.col("relation"))
    return rows.withColumns(swapped(rows, where) | {"relation": relation})
