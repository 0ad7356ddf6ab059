"""Run the coarse and fine nets in Spark: score each sentence, then merge the results by pair."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from relpipe.config import Score
from relpipe.corpus.instances import instances
from relpipe.lake.schemas import PAIR, SPANS
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import SPARE_SENTENCES
from relpipe.models.network import Net
from relpipe.ragged import offsets_of, row_of_each_value
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.tally import KEY, ScoredPairs, score_pairs
from relpipe.training.examples import label_matrix

_KEY_COLUMNS = "corpus string, head_id string, tail_id string"


def gate_pairs(sentences: DataFrame, model: ExecutorModel) -> DataFrame:
    """Return each corpus's pairs with `gate`, the coarse net's probability of some relation."""
    if not model.card.settings.gate_filters:
        return (
            instances(sentences).select(KEY).distinct().withColumn("gate", F.lit(1.0).cast("float"))
        )

    def rows(scored: ScoredPairs) -> pa.Table:
        return scored.pairs.append_column("gate", pa.array(scored.scores[:, 0]))

    statistics = instance_statistics(sentences, model, "coarse")
    return _merge_by_pair(statistics, model, "coarse", 0, rows, f"{_KEY_COLUMNS}, gate float")


def keep_pairs(sentences: DataFrame, pairs: DataFrame) -> DataFrame:
    """Return the sentences that have any of `pairs`, with their other pairs removed."""
    kept = (
        instances(sentences)
        .join(pairs, KEY, "semi")
        .groupBy("sentence_id")
        .agg(F.sort_array(F.collect_list(F.struct("head", "tail"))).alias("pairs"))
    )
    return sentences.filter("skipped IS NULL").drop("pairs").join(kept, "sentence_id")


def classify_pairs(
    sentences: DataFrame, passed: DataFrame, model: ExecutorModel, settings: Score
) -> DataFrame:
    """Run the fine net on the `passed` pairs. Return each corpus's facts and their best sentences.

    `passed` has the columns `gate` and `confirmed`, the relations that reviewers marked true.
    """
    card, columns = model.card, np.array(list(model.card.fact_relations))
    names = pa.array(card.fact_relations.values())

    def rows(scored: ScoredPairs) -> pa.Table:
        gate, confirmed = scored.pairs["gate"].to_numpy(), scored.pairs["confirmed"]
        scores = card.combined(scored.scores, gate)[:, columns]
        is_fact = (scores >= settings.min_score) & (gate >= card.gate_threshold)[:, None]
        pair, relation = np.nonzero(is_fact | label_matrix(confirmed.combine_chunks(), names))
        weights, ids = (
            scored.tally.weights[pair, columns[relation]],
            scored.tally.sentence_ids[pair, columns[relation]],
        )
        found = weights >= 0
        best = pa.StructArray.from_arrays([ids[found], weights[found]], ["sentence_id", "weight"])
        return pa.table(
            {key: scored.pairs[key].take(pair) for key in KEY}
            | {
                "relation": names.take(relation),
                "score": scores[pair, relation],
                "best": pa.ListArray.from_arrays(offsets_of(found.sum(1)).astype(np.int32), best),
            }
        )

    if card.settings.gate_filters:
        sentences = keep_pairs(sentences, passed)
    # Spark takes quadratic time to hand a run of null lists to Arrow.
    passed = passed.withColumn("confirmed", F.coalesce("confirmed", F.array()))
    statistics = instance_statistics(sentences, model, "fine").join(passed, KEY)
    added = "relation string, score float, best array<struct<sentence_id: long, weight: float>>"
    kept = settings.evidence_per_fact + SPARE_SENTENCES
    return _merge_by_pair(statistics, model, "fine", kept, rows, f"{_KEY_COLUMNS}, {added}")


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

    best = found.select(*KEY, "relation", "score", F.inline("best"))
    cited = instances(sentences.join(best, "sentence_id", "semi")).select(
        "doc_id",
        "sentence_id",
        F.col("text").alias("sentence"),
        *PAIR,
        *SPANS,
        *(F.get("types", role).alias(f"{role}_type") for role in ("head", "tail")),
    )
    weight = weigh("sentence", F.struct(*SPANS), "relation", "weight")
    # Digits past the sixth are float32 noise.
    return best.join(cited, ["sentence_id", *PAIR]).withColumns(
        {"weight": F.round(weight, 6), "score": F.round(F.col("score").cast("double"), 6)}
    )


def instance_statistics(sentences: DataFrame, model: ExecutorModel, net: Net) -> DataFrame:
    """Return one row per instance, with the net's `statistics` as packed floats."""

    # The UDF takes whole sentences, so that a sentence's pairs share its tokens and convolution. It
    # returns bytes, because Spark converts arrays from pandas one value at a time.
    @F.pandas_udf("binary")  # type: ignore[call-overload]
    def statistics(texts: pd.Series, spans: pd.Series) -> pd.Series:
        offsets = offsets_of([len(numbers) // 4 for numbers in spans])
        text = MarkedText(
            texts.tolist(),
            row_of_each_value(offsets),
            np.concatenate(spans.tolist()).reshape(-1, 4),
        )
        packed = model.run(lambda loaded: loaded.packed_statistics(net, text))
        return pd.Series([rows.tobytes() for rows in np.split(packed, offsets[1:-1])])

    def spans_of(pair: Column) -> Column:
        head, tail = F.col("mentions")[pair["head"]], F.col("mentions")[pair["tail"]]
        return F.array(head["char_start"], head["char_end"], tail["char_start"], tail["char_end"])

    scored = sentences.filter(F.col("skipped").isNull()).withColumns(
        {
            "packed": statistics("text", F.flatten(F.transform("pairs", spans_of))),
            "n_pairs": F.size("pairs"),
        }
    )
    width = (F.octet_length("packed") / F.col("n_pairs")).cast("int")
    own_bytes = F.substring("packed", F.col("pair_number") * width + 1, width)
    return instances(scored).select(*KEY, "sentence_id", own_bytes.alias("statistics"))


def _merge_by_pair(
    statistics: DataFrame,
    model: ExecutorModel,
    net: Net,
    kept: int,
    rows: Callable[[ScoredPairs], pa.Table],
    schema: str,
) -> DataFrame:
    def merge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for scored in score_pairs(batches, model.aggregator(net), kept):
            yield from rows(scored).combine_chunks().to_batches()

    # Sort by a hash first: Spark compares the first column's prefix, and whole rows only on ties.
    ordered = statistics.repartition(*KEY).sortWithinPartitions(
        F.xxhash64(*KEY), *KEY, "sentence_id"
    )
    return ordered.mapInArrow(merge, schema)
