"""The Spark stages, each from a JVM that has just started. That start is timed apart."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
import pyarrow as pa
from pyspark import cloudpickle

from relpipe.config import Config
from relpipe.engines import jars
from relpipe.engines.spark import Session, spark_session
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.progress import polling
from relpipe.ragged import offsets_of
from relpipe.stages.build_bags import build_bags
from relpipe.text.align import marked_pairs
from timing import plain_spark
from timing.measuring import peak_gigabytes, timed

HEADINGS = ["Seconds", "Start s", "Driver GB", "All GB"]


class Job(NamedTuple):
    seconds: float
    steps: dict[str, float]
    start_up: float
    driver_gigabytes: float  # of the Python driver
    all_gigabytes: float  # with the JVM, which is also the executor, and its Python workers

    def cells(self) -> list[str]:
        return [f"{figure:.1f}" for figure in (self.seconds, *self[2:])]


def time_build_bags(config: Config) -> Job:
    return _timed(config, lambda _: build_bags(config, full=True).timings)


def time_score(config: Config) -> Job:
    from relpipe.stages.score import score  # With torch, which `build-bags` does without.

    return _timed(config, lambda _: score(config, full=True).timings)


def time_plain_spark(config: Config) -> Job:
    cloudpickle.register_pickle_by_value(plain_spark)
    config.spark.conf["spark.sql.extensions"] = "io.delta.sql.DeltaSparkSessionExtension"
    catalog = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
    config.spark.conf["spark.sql.catalog.spark_catalog"] = catalog
    config.spark.conf["spark.databricks.delta.snapshotPartitions"] = 2
    lake = Path(config.lake)
    return _timed(config, lambda spark: plain_spark.build_bags(spark, config, lake), jars.DELTA)


def time_bare_scoring(config: Config) -> tuple[int, float]:
    """How many instances the lake has, and the seconds from its sentences to scores in memory.

    A bag is here what one batch holds of a pair, so nothing is kept or exchanged between batches.
    """
    from relpipe.models.batch import Bags
    from relpipe.models.cores import across_cores
    from relpipe.models.featuriser import MarkedText
    from relpipe.models.model import Model

    lake = Lake.open(config.lake)
    model = Model.load(registry.model_folder(lake))

    def probabilities(net: str, instances: Any, pair: np.ndarray) -> np.ndarray:
        rows, order = model.statistics(net, instances), np.argsort(pair)
        sizes = np.unique(pair, return_counts=True)[1]
        bags = Bags(instances, offsets_of(sizes), None, sizes)
        return model.finished(net, rows._make(part[order] for part in rows), bags)

    def score_batch(batch: pa.RecordBatch) -> int:
        rows = pa.StructArray.from_arrays(batch.columns, batch.schema.names)
        texts, sentence, spans, entities = marked_pairs(rows)
        if texts:
            ends = entities.dictionary_encode().indices.to_numpy().astype(np.int64)
            pair = np.unique(ends[0::2] << 32 | ends[1::2], return_inverse=True)[1]
            instances = model.featuriser(MarkedText(texts, sentence, spans))
            passes = probabilities("coarse", instances, pair)[pair, 0] >= model.card.gate_threshold
            if passes.any():
                passed = instances._replace(
                    sentence=sentence[passes], spans=instances.spans[passes]
                )
                probabilities("fine", passed, pair[passes])
        return len(spans)

    def batches() -> Iterator[pa.RecordBatch]:
        columns = ["text", "mentions", "pairs", "skipped"]
        for file in lake.files("sentences"):
            yield from lake.parquet("sentences", file).iter_batches(4096, columns=columns)

    score_batch(next(batches()))
    return timed(sum, across_cores(score_batch, batches()))


def _timed(config: Config, job: Callable[[Session], dict | None], *libraries: jars.Library) -> Job:
    began = time.perf_counter()
    with _memory_samples() as samples, spark_session(config.spark, libraries=libraries) as spark:
        spark.range(2, numPartitions=2).mapInArrow(lambda batches: batches, "id long").collect()
        started = time.perf_counter()
        steps = job(spark) or {}
        seconds = time.perf_counter() - started
    return Job(seconds, steps, started - began, peak_gigabytes(), max(samples) / 2**30)


@contextmanager
def _memory_samples() -> Iterator[list[int]]:
    samples, own = [], psutil.Process()

    def sample() -> None:
        with suppress(psutil.Error):
            samples.append(sum(p.memory_info().rss for p in (own, *own.children(recursive=True))))

    with polling(sample, 1):
        yield samples
