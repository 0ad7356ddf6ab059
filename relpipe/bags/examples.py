"""Updating `bags` and `examples` from the stored sentences, triples and reviews."""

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
from relpipe.lake.state import ExampleSource


def update_bags(
    tables: SparkTables, corpus: str, config: Config, splits: DataFrame | None = None
) -> None:
    """Label the pairs of the training `corpus`. A dataset gives its own `splits`."""
    inputs = {
        "sentences": [corpus, tables.signature("sentences", corpus)],
        "settings": [config.bags, config.seed, config.relations],
    }
    step = tables.compare("bags", tables.signatures("triples", "reviews") | inputs)
    if not step.changed:
        return
    with tables.timed("Labelling bags"):
        sentences, triples = tables.read("sentences", corpus), independent_triples(tables)
        reviews = tables.read("reviews")
        if tables.count("reviews"):
            reviews = both_ways(reviews, traits_of(triples, config.relations))
        bags = labelling.label_bags(sentences, corrected(triples, reviews))
        bags = tables.keep(labelling.assign_splits(bags, config.bags, splits))
        bags = tables.keep(labelling.sample_examples(bags, config.bags, config.seed, reviews))
        tables.replace("bags", bags)
        step.counts = labelling.count_bags(bags)
        examples = labelling.collect_examples(bags, sentences, config.bags, config.seed)
        tables.replace("examples", examples)
        tables.state.examples = ExampleSource(corpus=corpus)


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
