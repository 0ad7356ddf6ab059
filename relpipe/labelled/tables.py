"""From labelled sentences to the lake's tables. Each sentence is a bag of its own."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from relpipe.bags.dataset import doc_id, mention
from relpipe.config import DATASET_CORPUS
from relpipe.corpus.linking import identified
from relpipe.kb.canonical import swapped
from relpipe.lake.schemas import PAIR, SPANS
from relpipe.metrics.directions import BACKWARD, FORWARD


def with_ids(instances: DataFrame, *within: str) -> DataFrame:
    """Use the record's own id, or else its line. A repeated id gets its file and line added."""
    own = F.coalesce("id", F.col("line").cast("string"))
    place = F.format_string("%s@%s:%d", own, F.substring_index("file", "/", -1), "line")
    is_unique = F.count("*").over(Window.partitionBy(*within, own)) == 1
    return instances.withColumn("id", F.when(is_unique, own).otherwise(place))


def as_sentences(instances: DataFrame) -> DataFrame:
    """A row per labelled pair. Its relation is known, so it has no `pairs` to score."""
    among_its_text = Window.partitionBy("text").orderBy(*SPANS, "split", "file", "line")
    columns = {
        "corpus": F.lit(DATASET_CORPUS),
        "doc_id": doc_id(),
        "source": F.col("file"),
        "n_sentences": F.count("*").over(Window.partitionBy("text")),
        "position": F.row_number().over(among_its_text) - 1,
        "span": F.lit(1),
        "mentions": F.array(mention("head"), mention("tail")),
        "pairs": F.array().cast("array<struct<head: int, tail: int>>"),
        "skipped": F.lit("labelled"),
    }
    return identified(with_ids(instances, "split").withColumns(columns))


def as_examples(sentences: DataFrame, seed: int) -> DataFrame:
    return sentences.withColumns(
        {
            "labels": F.array_compact(F.array("relation")),
            "n_sentences": F.lit(1),
            "sentences": F.array(F.struct("sentence_id", "text", *SPANS)),
            "shuffle_key": F.xxhash64("sentence_id", F.lit(seed + 1)),
        }
    )


def still_stored(examples: DataFrame, sentences: DataFrame) -> DataFrame:
    return examples.join(
        sentences, examples.sentences[0].sentence_id == sentences.sentence_id, "semi"
    )


def as_bags(examples: DataFrame) -> DataFrame:
    """A pair's row in each split that has it."""
    return examples.groupBy("split", *PAIR).agg(
        F.array_sort(F.array_distinct(F.flatten(F.collect_list("labels")))).alias("labels"),
        F.count("*").alias("n_sentences"),
        F.count("*").alias("n_examples"),
    )


def as_facts(instances: DataFrame) -> DataFrame:
    """`Cause-Effect(e2,e1)` of a head and a tail is `Cause-Effect` from the tail to the head."""
    relation = F.replace(F.replace("relation", F.lit(FORWARD)), F.lit(BACKWARD))
    turned = swapped(instances, F.col("relation").endswith(BACKWARD))
    return instances.withColumns(turned | {"relation": relation})


def na_label(instances: DataFrame) -> str:
    """What the set calls a sentence with no relation."""
    spellings = instances.filter(F.col("relation").isNull()).agg(F.mode("label", True))
    return spellings.collect()[0][0] or "NA"
