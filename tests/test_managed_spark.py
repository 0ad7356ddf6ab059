"""The jobs and `Pipeline` on a Spark that relpipe did not start, with settings of its own."""

import json
import socket
import sys
from pathlib import Path

import pytest
from servers import DELTA, can_confine, confined, connect_server, delta_jars, run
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
spark.sql("SELECT 1").collect()  # Delta adds settings of its own at the first query.
pipeline = Pipeline()
# The second is merged into the sentences of the first, as if the tables were large.
for city, small_bytes in (("Quito", 1 << 20), ("Cusco", 0)):
    spark.conf.set("spark.relpipe.smallBytes", small_bytes)
    before = spark.conf.getAll
    news = pd.DataFrame({"id": ["1"], "text": [f"The capital of Ghana is {city}."]})
    facts = pipeline.score({"news": news})
    assert spark.conf.getAll == before, before.items() ^ spark.conf.getAll.items()
assert {row.tail_id for row in facts.filter("head_id = 'ghana'").collect()} >= {"cusco"}
assert pipeline.table("sentences").filter("corpus = 'news'").count() == 1
"""

OTHER_RELEASE = """
import sys
import pyarrow as pa
from pyspark import TaskContext
from relpipe.config import Spark
from relpipe.engines import shipping
from relpipe.engines.spark import spark_session

def where(_):
    import relpipe
    yield pa.record_batch({"file": [relpipe.__file__]})

shipping._version_reader = lambda: lambda: "theirs" if TaskContext.get() else "ours"
with spark_session(Spark(master=sys.argv[1])) as spark:
    print(spark.range(1, numPartitions=1).mapInArrow(where, "file string").first().file)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = DELTA | ODD | {"spark.jars": delta_jars()}
    with connect_server(tmp_path_factory.mktemp("server"), settings) as address:
        yield address


@pytest.mark.slow
def test_the_jobs_give_the_same_tables_through_spark_connect(server, demo, demo_run):
    run("spark-submit", "--remote", server, ROOT / "jobs/build_bags.py", "--full", cwd=demo)
    done = run(sys.executable, ROOT / "jobs/score.py", "--full", "--master", server, cwd=demo)
    assert "Connecting to Spark" in done.stderr
    assert f"Computing on {last_counts(demo)['device']}" in done.stderr
    assert_same_tables(demo, demo_run[0], ignored=["source"])


@pytest.mark.slow
def test_a_pipeline_writes_with_delta_spark_in_the_callers_connect_session(server, demo):
    run(sys.executable, "-c", PIPELINE, server, cwd=demo)
    log = sorted(demo.glob("lake/sentences/_delta_log/*.json"))[-1].read_text().splitlines()
    assert json.loads(log[0])["commitInfo"]["operation"] == "MERGE"
    assert sql(demo, "SELECT text FROM sentences WHERE corpus = 'news'") == [
        ("The capital of Ghana is Cusco.",)
    ]


@pytest.mark.slow
def test_executors_with_another_release_run_the_drivers_code(server, tmp_path):
    program = [sys.executable, "-c", OTHER_RELEASE, server]
    file = run(*program, cwd=tmp_path).stdout.strip()
    assert file.endswith("relpipe/__init__.py")
    assert not file.startswith(str(ROOT))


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


@can_confine()
def test_kernels_have_a_cache_where_neither_home_nor_install_can_be_written(tmp_path):
    program = "import relpipe.text.align, relpipe.text.tokens as t"
    program += "; print(next(f for f in vars(t).values() if hasattr(f, 'stats')).stats.cache_path)"
    done = run(
        *confined(ROOT, Path.home()), "python", "-c", program, cwd=tmp_path, TMPDIR=str(tmp_path)
    )
    assert done.stdout.startswith(str(tmp_path / "relpipe-kernels-"))


@can_confine()
@pytest.mark.slow
def test_the_jobs_run_on_a_cluster_whose_home_and_install_are_read_only(demo, demo_run, tmp_path):
    delta_jars()
    submit = "spark-submit --master spark://127.0.0.1:7077 --conf spark.sql.shuffle.partitions=2"
    script = f'for job in build_bags score; do {submit} "$0/jobs/$job.py" --full; done'
    cluster = [*confined(ROOT, Path.home()), ROOT / "infra/spark-standalone.sh"]
    run(*cluster, "sh", "-ec", script, ROOT, cwd=demo, TMPDIR=str(tmp_path))
    assert [*tmp_path.glob("relpipe-kernels-*/text_*/*.nbc")]
    assert_same_tables(demo, demo_run[0], ignored=["source"])
