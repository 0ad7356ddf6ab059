"""Labelling sentences whose pair is already marked, with a sentence model."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags.dataset import reject_long
from relpipe.config import DATASET_CORPUS, Config, Corpus
from relpipe.corpus.ingesting import account, read_input, store_rejects, usable
from relpipe.corpus.storing import reject_purged
from relpipe.engines.spark import parallelism
from relpipe.errors import UserError
from relpipe.formats.files import corpus_files, stamps
from relpipe.formats.records import Marked
from relpipe.labelled.tables import with_ids
from relpipe.lake.schemas import SPANS
from relpipe.lake.spark_tables import SparkTables
from relpipe.models.featuriser import MarkedText
from relpipe.scoring.executor_model import ExecutorModel


def update_predictions(
    tables: SparkTables, model_id: str, marked: Mapping[str, Corpus], config: Config
) -> None:
    """Label the dataset's test split and each of `marked`, unless this model already has."""
    for name, source in ({DATASET_CORPUS: None} | dict(marked)).items():
        files = corpus_files(source, name) if source else []
        stored = tables.signature("purged" if source else "examples")
        inputs = {"model": model_id, "source": [source, stamps(files), stored]}
        if not tables.compare(f"predictions.{name}", inputs).changed:
            continue
        with tables.timed(f"Labelling {name}") as spark:
            model = ExecutorModel.of(tables, model_id)
            if model.card.settings.kind != "sentences":
                raise UserError(f"{model_id} is no model of sentences; run `relpipe train`")
            if source:
                rows = reject_long(read_input(spark, files, Marked, source.format))
                rows = tables.keep(reject_purged(with_ids(rows), tables, name, F.col("id")))
                counts = account(rows, f"corpus {name}", config.max_reject_share)
                tables.run.counts[f"corpus.{name}"] = {"sentences": counts}
                store_rejects(tables, f"corpus.{name}", [rows], {"sentences": counts})
                sentences = usable(rows)
            else:
                sentences = tables.read("examples", "test").select("id", F.inline("sentences"))
            labelled = predict(sentences, model).withColumn("corpus", F.lit(name))
            tables.replace("predictions", labelled, name)
    tables.run.counts["predictions"] = tables.count("predictions")


def predict(sentences: DataFrame, model: ExecutorModel) -> DataFrame:
    """Add `relation` and `score` to rows that have `text` and the two spans."""
    classes = np.array(model.card.classes)

    @F.pandas_udf("relation string, score double")  # type: ignore[call-overload]
    def classify(texts: pd.Series, spans: pd.DataFrame) -> pd.DataFrame:
        text = MarkedText(texts.tolist(), np.arange(len(texts)), spans.to_numpy())
        probabilities = model.run(lambda loaded: loaded.classify(loaded.featuriser(text)))
        best = probabilities.max(1).astype(float).round(6)
        return pd.DataFrame({"relation": classes[probabilities.argmax(1)], "score": best})

    return (
        sentences.repartition(parallelism(sentences.sparkSession))
        .withColumn("answer", classify("text", F.struct(*SPANS)))
        .select("id", F.col("text").alias("sentence"), *SPANS, "answer.*")
        .withColumn("model_id", F.lit(model.card.model_id))
    )
