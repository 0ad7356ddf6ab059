"""From each corpus's scored pairs to the rows of `facts` and `evidence`."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from relpipe.bags.labelling import PAIR, SPANS, instances
from relpipe.scoring.tally import KEY

FACT = ["head_id", "relation", "tail_id"]


def unite_corpora(found: DataFrame, sentences: DataFrame) -> DataFrame:
    """One row per fact. It takes its best score, so a further corpus never takes a fact away."""
    n_docs = (
        instances(sentences)
        .join(found, KEY, "semi")
        .groupBy(KEY)
        .agg(F.count_distinct("doc_id").alias("n_docs"))
    )
    return (
        found.join(n_docs, KEY)
        .groupBy(FACT)
        .agg(_tidy(F.max("score")).alias("score"), F.sum("n_docs").alias("n_docs"))
    )


def name_entities(facts: DataFrame, entities: DataFrame, evidence: DataFrame) -> DataFrame:
    """An entity that the KB does not name goes by its words in the fact's best sentence."""
    facts = facts.join(evidence.filter(F.col("rank") == 1).select(*FACT, "sentence", *SPANS), FACT)
    for role in ("head", "tail"):
        start, end = F.col(f"{role}_start"), F.col(f"{role}_end")
        names = entities.select(F.col("entity_id").alias(f"{role}_id"), "name")
        name = F.coalesce("name", F.substring("sentence", start + 1, end - start))
        facts = (
            facts.join(names, f"{role}_id", "left").withColumn(f"{role}_name", name).drop("name")
        )
    return facts.drop("sentence", *SPANS)


def describe_facts(
    facts: DataFrame, triples: DataFrame, trained_pairs: DataFrame, model_id: str
) -> DataFrame:
    return (
        facts.join(triples.withColumn("in_kb", F.lit(True)), FACT, "left")
        .join(trained_pairs.withColumn("seen_in_training", F.lit(True)), PAIR, "left")
        .fillna(False, ["in_kb", "seen_in_training"])
        .withColumn("model_id", F.lit(model_id))
    )


def gather_evidence(found: DataFrame, sentences: DataFrame, per_fact: int) -> DataFrame:
    """Each fact's heaviest sentences over all corpora, with their text."""
    order = Window.partitionBy(FACT).orderBy(F.desc("weight"), "sentence_id")
    best = (
        found.select(*FACT, F.inline("best"))
        .withColumn("weight", _tidy(F.col("weight")))
        .withColumn("rank", F.row_number().over(order))
        .filter(F.col("rank") <= per_fact)
    )
    cited = instances(sentences.join(best, "sentence_id", "semi")).select(
        "corpus", "doc_id", "sentence_id", F.col("text").alias("sentence"), *PAIR, *SPANS
    )
    return best.join(cited, ["sentence_id", *PAIR])


def _tidy(probability: Column) -> Column:
    """The digits past these are noise from single precision."""
    return F.round(probability.cast("double"), 6)
