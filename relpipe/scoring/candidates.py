"""Bringing `candidates` in line with the stored sentences, by scoring the pairs that changed."""

from contextlib import suppress
from typing import Any

from deltalake.exceptions import DeltaError
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags.labelling import instances
from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.facts.calibration import LEAST_SCORE
from relpipe.lake.schemas import PAIR
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.store import fingerprint
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.judging import confirmed_relations
from relpipe.scoring.nets import classify_pairs, gate_pairs, keep_pairs, weigh_evidence
from relpipe.scoring.tally import KEY


def update_candidates(
    tables: SparkTables, model_id: str, config: Config, full: bool = False
) -> None:
    changes, least = tables.changes, min(config.score.min_score, LEAST_SCORE)
    settings = config.score.model_copy(update={"min_score": least})
    now: dict[str, Any] = {
        "recipe": fingerprint(model_id, settings.min_score, settings.evidence_per_fact),
        "sentences": changes.version("sentences"),
        "reviews": fingerprint(changes.signature("reviews"), config.relations),
    }
    before = {} if full else tables.memory.get("candidates", {})
    tables.memory["candidates"] = now
    tables.run.counts |= {"pairs": 0, "pairs_passed": 0}
    if before == now:
        return

    with tables.step("Coarse net") as spark:
        model, sentences = ExecutorModel.of(spark, tables.lake, model_id), tables.read("sentences")
        touched = _touched(tables, before, now) if before.get("recipe") == now["recipe"] else None
        if touched is not None:
            touched = tables.keep(touched)
            sentences = tables.keep(keep_pairs(sentences, touched))
        pairs = tables.keep(gate_pairs(sentences, model))
        # A fact that a reviewer confirmed stays, whatever the model now makes of it.
        passed = pairs.join(confirmed_relations(tables, config), PAIR, "left")
        is_through = F.col("gate") >= model.card.gate_threshold
        passed = tables.keep(passed.filter(is_through | passed.confirmed.isNotNull()))
        tables.run.counts |= {"pairs": pairs.count(), "pairs_passed": passed.count()}

    with tables.step("Fine net"):
        found = tables.keep(classify_pairs(sentences, passed, model, settings))
        rows = weigh_evidence(found, sentences, model)
        if touched is not None:
            rows = rows.unionByName(tables.read("candidates").join(touched, KEY, "anti"))
        tables.replace("candidates", rows)


def _touched(tables: SparkTables, before: dict[str, Any], now: dict[str, Any]) -> DataFrame | None:
    """The pairs of every sentence row that came or went, or None if the old files are gone."""
    current, old = set(tables.changes.files("sentences")), None
    with suppress(DeltaError, UserError):
        old = set(tables.lake.files("sentences", before["sentences"]))
    if old is None or not all(
        tables.lake.store.exists(f"sentences/{f.path}") for f in old - current
    ):
        return None

    def rows(files: set[Any], sign: int) -> DataFrame:
        read = tables.read_files("sentences", sorted(files)).filter("skipped IS NULL")
        content = F.xxhash64("sentence_id", "digest", "pairs", "types")
        return read.select(
            "corpus", "mentions", "pairs", "skipped", content.alias("content")
        ).withColumn("sign", F.lit(sign))

    both = rows(old - current, -1).union(rows(current - old, 1))
    differing = both.groupBy("content").agg(F.sum("sign").alias("net")).filter("net != 0")
    touched = instances(both.join(differing, "content", "semi")).select(KEY)
    if before["reviews"] != now["reviews"]:
        reviewed = tables.read("reviews").select(PAIR)
        reviewed = reviewed.union(reviewed.select(PAIR[::-1]))
        corpora = tables.spark.createDataFrame({(f.partition,) for f in current}, "corpus string")
        touched = touched.union(corpora.crossJoin(reviewed))
    return touched.distinct()
