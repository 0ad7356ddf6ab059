"""What every stage that changes tables runs inside: the lock, a run, a transaction and Spark."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from relpipe.config import Config
from relpipe.engines import jars
from relpipe.engines.spark import Session, spark_session
from relpipe.lake.runs import recorded_run, refusal_recorded
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.tables import Lake
from relpipe.lake.transaction import transaction
from relpipe.progress import Progress


@contextmanager
def writing(lake: Lake, stage: str, config: Config, progress: Progress) -> Iterator[SparkTables]:
    """If the body raises, no table changes."""
    with ExitStack() as stack:
        with refusal_recorded(stage, config):
            confirm = stack.enter_context(lake.writing())
        run = stack.enter_context(recorded_run(lake, stage, config, progress))
        changes = stack.enter_context(transaction(run, confirm))

        def start() -> Session:
            libraries = jars.needed_for(lake.root)
            return stack.enter_context(spark_session(config.spark, progress, libraries))

        yield SparkTables(changes, start)
