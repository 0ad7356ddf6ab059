import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F
from support import name_index

from relpipe.bags import labelling
from relpipe.bags.dataset import reject_leaks
from relpipe.config import BagSettings, Config
from relpipe.corpus.linking import link_documents, linked_sentences, misflagged, reflagged
from relpipe.kb.splits import split_of_pair, unordered_pair

pytestmark = pytest.mark.spark


def assert_rows(actual, rows):
    expected = actual.sparkSession.createDataFrame(rows, actual.schema)
    assert_df_equality(actual, expected, ignore_row_order=True)


@pytest.fixture(scope="module")
def sentences(spark, tmp_path_factory):
    index = name_index({"n": "Norway", "o": "Oslo", "b": "Bern"}).save(
        tmp_path_factory.mktemp("index")
    )
    texts = [
        "Oslo is in Norway. Nothing here. Bern is not Oslo.",
        "Oslo is in Norway. Norway loves Oslo. Only Bern.",
    ]
    documents = spark.createDataFrame(
        [("c", str(i), None, text, None) for i, text in enumerate(texts)],
        "corpus string, doc_id string, title string, text string, mentions array<int>",
    )
    linked = linked_sentences(link_documents(documents, index, Config(), {}))
    return reflagged(linked, misflagged(linked)).cache()


@pytest.fixture(scope="module")
def bags(spark, sentences):
    facts = [("n", "contains", "o"), ("n", "capital", "o"), ("n", "contains", "unseen")]
    return labelling.label_bags(
        sentences, spark.createDataFrame(facts, ["head_id", "relation", "tail_id"])
    )


def test_all_copies_of_a_sentence_but_one_are_skipped(sentences):
    assert_rows(
        sentences.select("text", "skipped"),
        [
            ("Oslo is in Norway.", None),
            ("Oslo is in Norway.", "duplicate"),
            ("Bern is not Oslo.", None),
            ("Norway loves Oslo.", None),
            ("Only Bern.", "one_entity"),
        ],
    )


def test_a_bag_has_all_its_relations_and_its_reverse_has_none(bags):
    assert_rows(
        bags.select("head_id", "tail_id", "labels", "n_sentences"),
        [
            ("n", "o", ["capital", "contains"], 2),
            ("o", "n", [], 2),
            ("b", "o", [], 1),
            ("o", "b", [], 1),
        ],
    )


def test_examples_are_capped_and_point_at_their_entities(bags, sentences):
    settings = BagSettings(max_sentences=1, valid_share=0, test_share=0)
    sampled = labelling.sample_examples(labelling.assign_splits(bags, settings), settings, seed=0)
    examples = labelling.collect_examples(sampled, sentences, settings, seed=0)
    head = F.expr("substr(text, head_start + 1, head_end - head_start)")
    assert_rows(
        examples.select("n_sentences", F.inline("sentences")).select(head, "n_sentences"),
        [("Norway", 2), ("Oslo", 2), ("Bern", 1), ("Oslo", 1)],
    )


def test_examples_come_in_the_order_of_their_key(bags, sentences):
    sampled = bags.withColumns({"split": F.lit("train"), "n_examples": F.lit(1)})
    keys = [
        r.shuffle_key
        for r in labelling.collect_examples(sampled, sentences, BagSettings(), 0).collect()
    ]
    assert len(keys) == 4
    assert keys == sorted(keys)


def test_na_is_sampled_and_bags_are_capped_in_training_only(spark):
    bags = spark.range(4000).selectExpr(
        "string(id) head_id",
        "'t' tail_id",
        "if(id < 100, array('r'), array()) labels",
        "50L n_sentences",
        "if(id % 2 = 0, 'train', 'test') split",
    )
    counts = labelling.count_bags(
        labelling.sample_examples(bags, BagSettings(na_per_positive=5), seed=0)
    )
    assert counts["test"]["used"] == counts["test"]["instances"] == 100_000
    train = counts["train"]
    assert train["used"] == pytest.approx(16 * (50 + 250), rel=0.15)
    assert train["used"] + train["over_cap"] + train["na_not_sampled"] == train["instances"]


def test_a_pair_and_its_reverse_share_a_split_of_the_stated_size(spark):
    pairs = spark.range(5000).selectExpr("string(id) head_id", "string(id * 7) tail_id")
    forward = pairs.withColumn("split", split_of_pair(0.1, 0.2))
    reverse = pairs.toDF("tail_id", "head_id").withColumn("split", split_of_pair(0.1, 0.2))
    assert_df_equality(forward, reverse.toDF("head_id", "tail_id", "split"))
    sizes = dict(forward.groupBy("split").count().collect())
    assert sizes == pytest.approx({"train": 3500, "valid": 500, "test": 1000}, rel=0.1)


def test_an_imported_pair_that_is_held_out_leaves_training_in_both_orders(spark):
    given = [("a", "b", "train"), ("b", "a", "train"), ("a", "b", "test"), ("a", "c", "train")]
    rows = spark.createDataFrame(
        [(*row, None, None) for row in given],
        "head_id string, tail_id string, split string, reason string, severity string",
    )
    assert_rows(
        reject_leaks(rows, "pair", unordered_pair())
        .filter("reason IS NULL")
        .select("head_id", "tail_id", "split"),
        given[2:],
    )
