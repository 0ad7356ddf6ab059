import pandas as pd
import pytest
from support import DEMO

from relpipe import Pipeline, UserError

pytestmark = [pytest.mark.spark, pytest.mark.ray]


def test_dataframes_go_in_and_come_out_of_the_callers_session(spark, demo):
    pipeline = Pipeline({"lake": str(demo / "lake")})
    corpus = spark.read.json(str(DEMO / "corpus.jsonl"))
    triples, entities = (
        pd.read_csv(DEMO / f"{n}.tsv", sep="\t").fillna("") for n in ("triples", "entities")
    )
    bags = pipeline.build_bags(corpus, triples[triples.relation == "capital"], entities, full=True)
    assert bags.filter("size(labels) > 0").count() == 56

    pipeline.build_bags(corpus, triples, entities)  # The model knows every relation.
    news = pd.DataFrame({"id": ["1"], "text": ["The capital of Ghana is Cusco."]})
    facts = pipeline.score({"news": news})
    assert facts.sparkSession is spark
    assert facts.filter("head_id = 'ghana' AND tail_id = 'cusco'").first().relation == "capital"
    assert pipeline.sql("SELECT count(*) AS n FROM facts").n[0] == facts.count()
    assert not [*demo.glob("lake/scratch-*"), *demo.glob("lake/scratch/*")]

    with pytest.raises(UserError, match="no column text"):
        pipeline.score({"news": news.rename(columns={"text": "words"})})
