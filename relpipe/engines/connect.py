"""Sessions of Spark Connect, which have no `sparkContext` and no JVM on this side."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import SparkSession

from relpipe.config import Spark
from relpipe.errors import UserError
from relpipe.progress import Progress

_FIRST_ANSWER_SECONDS = 15


def is_remote(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def server_of(settings: Spark) -> str | None:
    """`spark-submit --remote` and SPARK_REMOTE override the config, as `--master` does."""
    submitted: dict[str, str] = {}
    for part in range(int(os.environ.get("PYSPARK_REMOTE_INIT_CONF_LEN", 0))):
        submitted |= json.loads(os.environ[f"PYSPARK_REMOTE_INIT_CONF_{part}"])
    named = settings.master if (settings.master or "").startswith("sc://") else None
    return submitted.get("spark.remote") or os.environ.get("SPARK_REMOTE") or named


def connect(server: str, settings: Spark) -> SparkSession:
    """The server is running already, so it ignores any but a session's settings in `spark.conf`."""
    try:
        import grpc
        from pyspark.sql.connect.client import DefaultChannelBuilder
    except ImportError:
        raise UserError("Spark Connect needs gRPC: install relpipe's `connect` extra") from None
    try:
        address = DefaultChannelBuilder(server)
        with address.toChannel() as channel:  # Spark itself would retry for ten minutes.
            grpc.channel_ready_future(channel).result(_FIRST_ANSWER_SECONDS)
    except ValueError:
        raise UserError("spark.master: expected sc://HOST:PORT, then any /;key=value") from None
    except grpc.FutureTimeoutError:
        raise UserError(f"no Spark Connect server answers at {address.endpoint}") from None
    return SparkSession.builder.remote(server).config(map=dict(settings.conf)).getOrCreate()


@contextmanager
def tasks_reported(spark: SparkSession, progress: Progress) -> Iterator[None]:
    def report(stages: Any, **_: object) -> None:
        if total := sum(stage.num_tasks for stage in stages or ()):
            progress.advance(sum(stage.num_completed_tasks for stage in stages), total)

    handler: Any = report
    spark.registerProgressHandler(handler)
    try:
        yield
    finally:
        spark.removeProgressHandler(handler)
