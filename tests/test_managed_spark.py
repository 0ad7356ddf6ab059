"""The jobs and `Pipeline` on a Spark that relpipe did not start, with settings of its own."""

import json
import os
import socket
import subprocess
import sys

import pytest
from spark_servers import DELTA, PATH, connect_server, delta_jars
from support import ROOT, assert_same_tables, last_counts, relpipe, sql

from relpipe.config import Spark
from relpipe.engines import connect
from relpipe.errors import UserError

pytestmark = [pytest.mark.spark, pytest.mark.ray]

ODD = {
    "spark.sql.session.timeZone": "Asia/Kathmandu",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.execution.arrow.useLargeVarTypes": "true",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.databricks.delta.schema.autoMerge.enabled": "true",
    "spark.databricks.delta.properties.defaults.enableDeletionVectors": "true",
}
PIPELINE = """
import sys
import pandas as pd
from pyspark.sql import SparkSession
from relpipe import Pipeline

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
spark.conf.set("spark.relpipe.smallBytes", 0)
before = spark.conf.getAll
pipeline = Pipeline()
for city in ("Quito", "Cusco"):  # The second is merged into the sentences of the first.
    news = pd.DataFrame({"id": ["1"], "text": [f"The capital of Ghana is {city}."]})
    facts = pipeline.score({"news": news})
assert {row.tail_id for row in facts.filter("head_id = 'ghana'").collect()} >= {"cusco"}
assert pipeline.table("sentences").filter("corpus = 'news'").count() == 1
assert spark.conf.getAll == before
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = DELTA | ODD | {"spark.jars": delta_jars()}
    with connect_server(tmp_path_factory.mktemp("server"), settings) as address:
        yield address


def run(*command, cwd):
    env = os.environ | {"PATH": PATH}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def test_the_jobs_give_the_same_tables_through_spark_connect(server, demo, demo_run):
    run("spark-submit", "--remote", server, ROOT / "jobs/build_bags.py", "--full", cwd=demo)
    done = run(sys.executable, ROOT / "jobs/score.py", "--full", "--master", server, cwd=demo)
    assert "Connecting to Spark" in done.stderr
    assert f"Computing on {last_counts(demo)['device']}" in done.stderr
    assert_same_tables(demo, demo_run[0])


@pytest.mark.slow
def test_a_pipeline_writes_with_delta_spark_in_the_callers_connect_session(server, demo):
    run(sys.executable, "-c", PIPELINE, server, cwd=demo)
    log = sorted(demo.glob("lake/sentences/_delta_log/*.json"))[-1].read_text().splitlines()
    assert json.loads(log[0])["commitInfo"]["operation"] == "MERGE"
    assert sql(demo, "SELECT text FROM sentences WHERE corpus = 'news'") == [
        ("The capital of Ghana is Cusco.",)
    ]


@pytest.mark.slow
def test_a_server_without_delta_is_named_as_the_cause(tmp_path, folder):
    with connect_server(tmp_path, {}) as address:
        done = relpipe("build-bags", "--master", address, cwd=folder, status=2)
    assert done.stderr.splitlines()[-1].startswith("relpipe: the Spark Connect server has no Delta")
    assert len(done.stderr.splitlines()) == 2


def test_a_server_that_is_down_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(connect, "_FIRST_ANSWER_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(UserError, match=f"^no Spark Connect server answers at {place}$"):
            connect.connect(f"sc://{place}", Spark())
