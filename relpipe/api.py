"""relpipe from Python: each stage as a method, with DataFrames in and out."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from relpipe.config import Config, Corpus, load_config
from relpipe.engines import jars
from relpipe.engines.spark import (
    Frame,
    Session,
    lasting_session,
    moved_to,
    spark_settings,
    with_delta,
)
from relpipe.errors import UserError
from relpipe.facts.extractor import Extractor
from relpipe.lake.query import query
from relpipe.lake.runs import Run
from relpipe.lake.schemas import TABLES
from relpipe.lake.spark_tables import read_table, spark_uri
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress
from relpipe.stages.build_bags import build_bags
from relpipe.stages.evaluate import evaluate
from relpipe.stages.report import report
from relpipe.stages.score import score
from relpipe.stages.train import train
from relpipe.stages.why import why

type Rows = Frame | pd.DataFrame


class Pipeline:
    """One lake and its config. It uses your active SparkSession, or starts one and leaves it on.

    A DataFrame has the columns that a Parquet file in its place would have.
    """

    def __init__(
        self,
        config: str | Path | Mapping[str, Any] | Config = "relpipe.yaml",
        overrides: Sequence[str] = (),
        progress: Progress = SILENT,
    ) -> None:
        self.config, self.progress = load_config(config, overrides), progress

    def build_bags(
        self,
        corpus: Rows | None = None,
        triples: Rows | None = None,
        entities: Rows | None = None,
        full: bool = False,
    ) -> Frame:
        """Return `bags`. Inputs that are not passed come from the config's files."""
        Lake.upgraded(self.config.lake, create=True)
        with self._stored({"corpus": corpus, "triples": triples, "entities": entities}) as paths:
            changes: dict[str, Any] = {}
            if "corpus" in paths:
                changes["corpus"] = _section(self.config.corpus) | {"paths": paths.pop("corpus")}
            if paths:
                changes["kb"] = _section(self.config.kb) | paths
            build_bags(load_config(self.config.model_dump() | changes), self.progress, full)
        return self.table("bags")

    def train(self) -> Run:
        """Its `model_id` is the new model's, and its `counts` hold each epoch's figures."""
        return train(self.config, self.progress)

    def score(self, corpora: Mapping[str, Rows] | None = None, full: bool = False) -> Frame:
        """Return `facts`. Each of `corpora` is a whole corpus, like one under `score.corpora`."""
        with self._stored(corpora or {}) as paths:
            values = self.config.model_dump()
            values["score"]["corpora"] |= {
                n: Corpus(paths=p).model_dump() for n, p in paths.items()
            }
            score(load_config(values), self.progress, full)
        return self.table("facts")

    def evaluate(self, split: str | None = None, model: str | None = None) -> dict[str, Any]:
        return evaluate(self.config, split, model, progress=self.progress)

    def report(self, file: str | Path | None = None) -> Path:
        return report(self.config, Path(file) if file else None)

    def table(self, name: str) -> Frame:
        """Return the table as it is now. Later runs do not change the DataFrame."""
        if name not in TABLES:
            raise UserError(f"no table {name}; use {', '.join(TABLES)}")
        lake = Lake.open(self.config.lake)
        with self._sessions() as (spark, session):
            return moved_to(spark, read_table(session, lake, name))

    def sql(self, statement: str) -> pd.DataFrame:
        """As `relpipe sql` would run it, without Spark."""
        columns, rows = query(Lake.open(self.config.lake), statement)
        return pd.DataFrame(list(rows), columns=columns)

    def why(self, head: str, relation: str, tail: str) -> dict[str, Any]:
        """How far the fact got: its `stage`, with the `reason`, `sentences` and `setting`."""
        return why(self.config, head, relation, tail)

    def extractor(self) -> Extractor:
        """The current model, loaded: call it with raw text. It needs neither Spark nor Ray."""
        return Extractor(self.config)

    @contextmanager
    def _sessions(self) -> Iterator[tuple[Session, Session]]:
        """The caller's session, and one that reaches the lake, which may be the same."""
        settings, libraries = spark_settings(self.config), jars.needed_for(self.config.lake)
        spark = lasting_session(settings, libraries)
        with with_delta(spark, settings, libraries) as session:
            yield spark, session

    @contextmanager
    def _stored(self, given: Mapping[str, Rows | None]) -> Iterator[dict[str, list[str]]]:
        """Save DataFrames as temporary Parquet files, to be read and checked like any input."""
        store = Lake(self.config.lake).store
        paths: dict[str, list[str]] = {}
        folder = f"scratch-{secrets.token_hex(4)}"
        try:
            with self._sessions() as (spark, _):
                for number, (name, rows) in enumerate(given.items()):
                    if isinstance(rows, pd.DataFrame):
                        rows = spark.createDataFrame(rows)
                    if rows is not None:
                        paths[name] = [store.uri(f"{folder}/{number}")]
                        rows.write.parquet(spark_uri(paths[name][0]))
            yield paths
        finally:
            store.remove(folder)


def _section(given: Any) -> dict[str, Any]:
    """Leave out the format, which described the config's own files."""
    return given.model_dump(exclude={"format"}) if given else {}
