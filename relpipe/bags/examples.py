"""Bringing `bags` and `examples` in line with the stored sentences, triples and reviews."""

from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags import labelling
from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.kb.canonical import both_ways, traits_of
from relpipe.kb.echoes import independent_triples
from relpipe.lake.schemas import FACT
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.store import fingerprint


def update_bags(
    tables: SparkTables, notes: dict[str, str], config: Config, splits: DataFrame | None = None
) -> None:
    """`notes` name the corpus and go to training. A dataset gives each pair's split itself."""
    changes, corpus = tables.changes, notes["corpus"]
    inputs = [
        changes.signature("sentences", corpus),
        *map(changes.signature, ("triples", "reviews")),
    ]
    recipe = fingerprint(inputs, notes, config.bags, config.seed, config.relations)
    if splits is not None or tables.memory.get("bags", {}).get("recipe") != recipe:
        with tables.step("Labelling bags"):
            sentences, triples = tables.read("sentences", corpus), independent_triples(tables)
            reviews = tables.read("reviews")
            if changes.files("reviews"):
                reviews = both_ways(reviews, traits_of(triples, config.relations))
            bags = labelling.label_bags(sentences, corrected(triples, reviews))
            bags = tables.keep(labelling.assign_splits(bags, config.bags, splits))
            bags = labelling.sample_examples(bags, config.bags, config.seed, reviews)
            tables.replace("bags", bags)
            bags = tables.read("bags")
            tables.memory["bags"] = {"recipe": recipe, "counts": labelling.count_bags(bags)}
            examples = labelling.collect_examples(bags, sentences, config.bags, config.seed)
            tables.replace("examples", examples, **notes)
    tables.run.counts["bags"] = tables.memory["bags"]["counts"]


def corrected(triples: DataFrame, reviews: DataFrame) -> DataFrame:
    confirmed = reviews.filter(F.col("verdict")).select(FACT)
    return triples.join(reviews, FACT, "anti").unionByName(confirmed)


def require_positive_bags(counts: dict[str, Any]) -> None:
    if counts.get("train", {}).get("positive_bags"):
        return
    bags, positive = (sum(s[key] for s in counts.values()) for key in ("bags", "positive_bags"))
    if bags == 0:
        cause = "no sentence names two entities; check that the entities' names occur in the text"
    elif positive == 0:
        cause = (
            f"none of the {bags:,} entity pairs in the text has a relation; check that triples, "
            "entities and relations use the same ids, and that triples are head, relation, tail"
        )
    else:
        cause = f"all {positive} fell in the held-out splits; add text, or lower bags.valid_share"
    raise UserError(f"no positive bag to train on: {cause}")
