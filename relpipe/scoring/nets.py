"""Running the nets in Spark: tokenise, gather each pair's instances, and score them in a UDF."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from relpipe.corpus.instances import instances, with_ends
from relpipe.lake.schemas import CORPUS_PAIR, PAIR, SPANS
from relpipe.models.featuriser import MarkedText
from relpipe.scoring.buckets import BLOCK, SENTENCE_COLUMNS, Bucket, blocks_of
from relpipe.scoring.cascade import FOUND, Cascade
from relpipe.scoring.executor_model import ExecutorModel


def score_pairs(sentences: DataFrame, cascade: Cascade, n_buckets: int) -> DataFrame:
    """Return the rows that `Cascade` finds in each bucket of pairs."""

    def tokenise(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        featuriser = cascade.model.on_cpu().featuriser
        return (blocks_of(batch, featuriser, n_buckets) for batch in batches if len(batch))

    def score(blocks: pd.DataFrame) -> pd.DataFrame:
        return cascade(Bucket.of(blocks))

    paired = sentences.filter("skipped IS NULL AND size(pairs) > 0").select(SENTENCE_COLUMNS)
    blocks = paired.mapInArrow(tokenise, from_arrow_schema(BLOCK))
    return blocks.groupBy("bucket").applyInPandas(score, FOUND)


def keep_pairs(sentences: DataFrame, pairs: DataFrame) -> DataFrame:
    """Return the sentences that have any of `pairs`, with their other pairs removed."""
    kept = (
        instances(sentences)
        .join(pairs, CORPUS_PAIR, "semi")
        .groupBy("sentence_id")
        .agg(F.sort_array(F.collect_list(F.struct("head", "tail"))).alias("pairs"))
    )
    return sentences.filter("skipped IS NULL").drop("pairs").join(kept, "sentence_id")


def weigh_evidence(found: DataFrame, sentences: DataFrame, model: ExecutorModel) -> DataFrame:
    """Return the rows of `candidates`: each fact's best sentences, with text and final weights."""
    column_of = {name: column for column, name in model.card.fact_relations.items()}

    @F.pandas_udf("double")  # type: ignore[call-overload]
    def weigh(
        texts: pd.Series, spans: pd.DataFrame, relations: pd.Series, own: pd.Series
    ) -> pd.Series:
        text = MarkedText(texts.tolist(), np.arange(len(texts)), spans.to_numpy())
        columns, scores = relations.map(column_of).to_numpy(), own.to_numpy()
        return pd.Series(model.run(lambda loaded: loaded.evidence_weights(text, columns, scores)))

    cited = sentences.join(found.filter("relation IS NOT NULL"), "sentence_id")
    cited = with_ends(cited.withColumn("pair", F.get("pairs", F.col("pair_number")))).select(
        *("corpus", *PAIR, "relation", "score", "weight", "doc_id", "sentence_id", *SPANS),
        F.col("text").alias("sentence"),
        *(F.get("types", role).alias(f"{role}_type") for role in ("head", "tail")),
    )
    weight = weigh("sentence", F.struct(*SPANS), "relation", "weight")
    # Digits past the sixth are float32 noise.
    return cited.withColumns(
        {"weight": F.round(weight, 6), "score": F.round(F.col("score").cast("double"), 6)}
    )
