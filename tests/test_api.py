import os
import subprocess
import sys

import pandas as pd
import pytest
from support import DEMO

from relpipe import Pipeline, UserError

pytestmark = [pytest.mark.spark, pytest.mark.ray]


OWN_SESSION = """
from pyspark.sql import SparkSession
from relpipe import Pipeline

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
spark.conf.set("spark.sql.shuffle.partitions", 1)
spark.conf.set("spark.relpipe.smallBytes", 0)
before = spark.conf.getAll
Pipeline().build_bags().createOrReplaceTempView("mine")
assert spark.conf.getAll == before
assert SparkSession.getActiveSession().sql("SELECT * FROM mine").count() == 746
"""


@pytest.mark.slow
def test_a_callers_session_needs_no_delta_and_is_left_as_it_was(folder):
    env = os.environ | {"PYSPARK_PYTHON": sys.executable}
    done = subprocess.run(
        [sys.executable, "-c", OWN_SESSION], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "ERROR" not in done.stderr
    log = sorted(folder.glob("lake/bags/_delta_log/*.json"))[-1].read_text()
    assert "Apache-Spark" in log  # The session's own settings reached its twin.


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
