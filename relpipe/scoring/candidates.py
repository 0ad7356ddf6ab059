"""Updating `candidates` from the stored sentences, by scoring the pairs that changed."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.config import Config
from relpipe.facts.calibration import LEAST_SCORE
from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.judging import confirmed_relations
from relpipe.scoring.nets import classify_pairs, gate_pairs, keep_pairs, weigh_evidence
from relpipe.scoring.tally import KEY


def update_candidates(tables: SparkTables, model_id: str, config: Config) -> None:
    least = min(config.score.min_score, LEAST_SCORE)
    settings = config.score.model_copy(update={"min_score": least})
    inputs = {
        "model": [model_id, settings.min_score, settings.evidence_per_fact],
        "reviews": [tables.signature("reviews"), config.relations],
    }
    changed = tables.compare("candidates", tables.signatures("sentences") | inputs).changed
    tables.run.counts |= {"pairs": 0, "pairs_passed": 0}
    if not changed:
        return

    with tables.timed("Coarse net"):
        model, sentences = ExecutorModel.of(tables, model_id), tables.read("sentences")
        touched = None if "model" in changed else _touched(tables, "reviews" in changed)
        if touched is not None:
            sentences = tables.keep(keep_pairs(sentences, touched))
        pairs = tables.keep(gate_pairs(sentences, model))
        # A fact that a reviewer confirmed stays, whatever its score.
        passed = pairs.join(confirmed_relations(tables, config), PAIR, "left")
        is_through = F.col("gate") >= model.card.gate_threshold
        passed = tables.keep(passed.filter(is_through | passed.confirmed.isNotNull()))
        tables.run.counts |= {"pairs": pairs.count(), "pairs_passed": passed.count()}

    with tables.timed("Fine net"):
        found = tables.keep(classify_pairs(sentences, passed, model, settings))
        rows = weigh_evidence(found, sentences, model)
        if touched is not None:
            rows = rows.unionByName(tables.read("candidates").join(touched, KEY, "anti"))
        tables.replace("candidates", rows)
        tables.clear("unscored")


def _touched(tables: SparkTables, with_reviewed: bool) -> DataFrame:
    """The pairs to score again, in each corpus."""
    touched = tables.read("unscored")
    if with_reviewed:
        reviewed = tables.read("reviews").select(PAIR)
        reviewed = reviewed.union(reviewed.select(PAIR[::-1]))
        names = [(name,) for name in tables.lake.partitions("sentences")]
        corpora = tables.spark.createDataFrame(names, "corpus string")
        touched = touched.union(corpora.crossJoin(reviewed))
    return tables.keep(touched.distinct())
