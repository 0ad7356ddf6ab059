"""The last step of the cascade: the checker reads facts' sentences on the executors."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from relpipe.checker import keeping
from relpipe.checker.choosing import Checker
from relpipe.checker.questions import Ask, Question, question
from relpipe.checker.server import Server
from relpipe.engines.shipping import Shipped
from relpipe.engines.spark import parallelism
from relpipe.engines.task_device import on_task_device
from relpipe.errors import UserError
from relpipe.facts import reading
from relpipe.lake import registry
from relpipe.lake.schemas import FACT, SPANS
from relpipe.lake.spark_tables import SparkTables, read_parquet, spark_schema

_RANDOM_SHARE = 0.2  # of a tight budget is spent at random, so that calibration sees all kinds
_WORTH_A_TASK = 100  # questions, as each task loads the model
_ANSWERS = pa.schema([("key", pa.int64()), ("checked", pa.float64()), ("error", pa.string())])
_ROW = [*FACT, "place"]

type _Files = tuple[tuple[str, str], ...]


class Reading:
    """One run's use of the checker."""

    def __init__(
        self, tables: SparkTables, checker: Checker, model_id: str, phrases: Mapping[str, str]
    ) -> None:
        self.tables, self.checker, self.phrases = tables, checker, dict(phrases)
        self.counts = {"read": 0, "over_budget": 0}
        name = f"models/{model_id}/{registry.CHECKS_FILE}"
        files = [tables.lake.store.uri(name)] if tables.lake.store.exists(name) else []
        self._from_training = read_parquet(tables.spark, files, spark_schema("checks"))

    def checked(
        self, evidence: DataFrame, with_distance: Callable[[DataFrame], DataFrame]
    ) -> DataFrame:
        """Add `checked`. `with_distance` adds each row's `distance` from the threshold."""
        # A KB fact that the model trained on needs no checking.
        wanted = evidence.filter("is_listed AND NOT (is_known AND seen_in_training)")
        wanted = wanted.filter(F.col("relation").isin(list(self.phrases)))
        first = self._verdicts(wanted.filter("place = 1"), with_distance)
        further = (
            wanted.filter(F.col("place").between(2, 1 + reading.FURTHER_SENTENCES))
            .filter(F.col("weight") >= reading.LEAST_FURTHER_WEIGHT)
            .join(first.filter(first.checked < reading.SURE), FACT, "semi")
        )
        return evidence.join(first.union(self._verdicts(further, with_distance)), _ROW, "left")

    def _verdicts(
        self, rows: DataFrame, with_distance: Callable[[DataFrame], DataFrame]
    ) -> DataFrame:
        tables = self.tables
        rows = tables.keep(_with_questions(rows, self.checker.name, self.phrases))
        unstored = rows.join(tables.read("checks"), "key", "anti")
        new = self._from_training.join(unstored, "key", "semi")
        unread = unstored.join(self._from_training, "key", "anti")
        n_unread = unread.select("key").distinct().count()
        n = min(n_unread, self.checker.settings.budget - self.counts["read"])
        self.counts["read"] += n
        self.counts["over_budget"] += n_unread - n
        if n:
            chosen = (
                unread.dropDuplicates(["key"])
                if n == n_unread
                else _most_telling(with_distance(unread), n)
            )
            new = new.union(self._read(chosen.select("key", "premise", "claim"), n))
        if len(added := new.toArrow()):  # at most the budgets of one training and one scoring
            tables.write_arrow("checks", added, "append")
        return rows.join(tables.read("checks"), "key").select(*_ROW, "checked")

    def _read(self, questions: DataFrame, n: int) -> DataFrame:
        spark, settings, kept = self.tables.spark, self.checker.settings, self.checker.kept
        self.tables.run.progress.note(f"The checker reads {n:,} sentences")
        files = keeping.local_files(kept, self.checker.store) if kept else {}
        if kept:
            self.tables.note_device()
        shipped = {name: Shipped(spark, file) for name, file in files.items()}

        def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                asked = list(
                    map(
                        Question,
                        batch["premise"].to_pylist(),
                        batch["claim"].to_pylist(),
                        strict=True,
                    )
                )
                local = tuple((name, file.local_path()) for name, file in shipped.items())
                try:
                    if local:
                        verdicts = on_task_device(partial(_ask, local, asked))
                    else:
                        verdicts = Server(settings)(asked)
                except UserError as error:  # Raised here, it would reach the user as a traceback.
                    yield pa.RecordBatch.from_pylist([{"error": str(error)}], _ANSWERS)
                    return
                yield pa.record_batch(
                    [batch["key"], pa.array(verdicts), pa.nulls(len(batch), pa.string())],
                    schema=_ANSWERS,
                )

        tasks = min(parallelism(spark), 1 + n // _WORTH_A_TASK)
        spread = questions.repartition(tasks, "key").sortWithinPartitions(F.length("premise"))
        answers = self.tables.keep(spread.mapInArrow(read, from_arrow_schema(_ANSWERS)))
        if failed := answers.filter("error IS NOT NULL").head():
            raise UserError(failed.error)
        return answers.drop("error")


def _with_questions(rows: DataFrame, checker: str, phrases: Mapping[str, str]) -> DataFrame:
    @F.pandas_udf("key long, premise string, claim string")  # type: ignore[call-overload]
    def ask(cited: pd.DataFrame) -> pd.DataFrame:
        asked = [
            question(sentence, spans, (head, tail), phrases[relation])
            for relation, sentence, head, tail, *spans in cited.to_numpy(object, na_value=None)
        ]
        return pd.DataFrame(
            [(q.key(checker), *q) for q in asked], columns=["key", "premise", "claim"]
        )

    cited = F.struct("relation", "sentence", "head_name", "tail_name", *SPANS)
    return rows.withColumn("asked", ask(cited)).select("*", "asked.*").drop("asked")


def _most_telling(unread: DataFrame, n: int) -> DataFrame:
    """Choose the questions nearest the threshold, and a random share. Keys are random hashes."""
    nearest = unread.groupBy("key", "premise", "claim").agg(F.min("distance").alias("distance"))
    drawn = nearest.orderBy("key").limit(int(_RANDOM_SHARE * n))
    rest = nearest.join(drawn, "key", "anti").orderBy("distance", "key")
    return drawn.unionByName(rest.limit(n - int(_RANDOM_SHARE * n)))


def _ask(files: _Files, asked: list[Question], device: torch.device) -> np.ndarray:
    return _loaded(files, device)(asked)


@lru_cache(maxsize=1)
def _loaded(files: _Files, device: torch.device) -> Ask:
    return keeping.load(dict(files), device)
