"""Updating `candidates` from the stored sentences, by scoring the pairs that changed."""

from pyspark.sql import DataFrame

from relpipe.config import Config
from relpipe.engines.spark import parallelism
from relpipe.facts.calibration import LEAST_SCORE
from relpipe.lake.schemas import CORPUS_PAIR, PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.scoring.cascade import COUNTS, Cascade
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.judging import confirmed_facts
from relpipe.scoring.nets import keep_pairs, score_pairs, weigh_evidence

_BUCKET_SENTENCES = 50_000  # A task holds one bucket's tokens, about 50 MB.
_BUCKETS_PER_CORE = 8  # at least, so that the tasks get similar shares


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

    with tables.timed("Scoring pairs") as spark:
        model, sentences = ExecutorModel.of(tables, model_id), tables.read("sentences")
        touched = None if "model" in changed else _touched(tables, "reviews" in changed)
        if touched is not None:
            sentences = tables.keep(keep_pairs(sentences, touched))
        corpora, confirmed = tables.lake.partitions("sentences"), confirmed_facts(tables, config)
        cascade = Cascade(model, settings, corpora, confirmed)
        n_buckets = max(
            _BUCKETS_PER_CORE * parallelism(spark), tables.count("sentences") // _BUCKET_SENTENCES
        )
        found = tables.keep(score_pairs(sentences, cascade, n_buckets))
        n_pairs, n_passed = found.groupBy().sum(*COUNTS).collect()[0]
        tables.run.counts |= {"pairs": n_pairs or 0, "pairs_passed": n_passed or 0}
        rows = weigh_evidence(found, sentences, model)
        if touched is not None:
            rows = rows.unionByName(tables.read("candidates").join(touched, CORPUS_PAIR, "anti"))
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
