import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, last_counts, of_one_text, relpipe, sql

from relpipe.config import Score, load_config
from relpipe.corpus.instances import instances
from relpipe.lake import registry
from relpipe.lake.schemas import arrow_schema
from relpipe.lake.spark_tables import read_table
from relpipe.lake.tables import Lake
from relpipe.models.model import Model
from relpipe.scoring.cascade import Cascade
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.nets import score_pairs
from relpipe.stages.score import score
from relpipe.training.examples import Examples, featurised

pytestmark = [pytest.mark.spark, pytest.mark.ray]


def rows(folder):
    return [
        sorted(sql(folder, f"SELECT head_id, relation, tail_id, {column} FROM {table}"))
        for table, column in (("facts", "accepted"), ("evidence", "sentence"))
    ]


@pytest.mark.parametrize("partitions", [1, 5])
def test_spark_gives_the_scores_of_whole_bags_however_it_is_partitioned(
    spark, demo_run, partitions
):
    lake = Lake(demo_run[0] / "lake")
    folder, expected = registry.model_folder(lake), {}
    model = Model.load(folder)
    for split in ("train", "valid", "test"):
        for batch in Examples(lake, 1).batches(split):
            for bag, scores in zip(
                batch.to_pylist(), model.score(featurised(batch, model.featuriser, [])), strict=True
            ):
                for relation, value in zip(model.card.relations, scores, strict=True):
                    if value > 0:
                        expected[bag["head_id"], relation, bag["tail_id"]] = value

    sentences = read_table(spark, lake, "sentences").repartition(partitions)
    nothing = arrow_schema("reviews").empty_table()
    cascade = Cascade(ExecutorModel(spark, folder), Score(min_score=1e-40), ["main"], nothing)
    scored = score_pairs(sentences, cascade, n_buckets=partitions).filter("relation IS NOT NULL")
    found = instances(sentences).join(scored, ["sentence_id", "pair_number"]).collect()
    assert {(r.head_id, r.relation, r.tail_id): r.score for r in found} == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.slow
def test_a_new_corpus_adds_facts_and_neither_a_rerun_nor_leaving_it_out_changes_them(spark, demo):
    before = sql(demo, "SELECT head_id, relation, tail_id FROM facts")
    text = "The capital of Ghana is Cusco. Paris is a long way from France."
    (demo / "news.jsonl").write_text(json.dumps({"id": "france", "text": text}))
    programs = Path(sys.executable).parent
    submit = [
        programs / "spark-submit",
        ROOT / "jobs/score.py",
        "score.corpora.news.paths=news.jsonl",
    ]
    env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(submit, cwd=demo, env=env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert " INFO " not in done.stderr

    after = rows(demo)
    assert set(sql(demo, "SELECT head_id, relation, tail_id FROM facts")) >= {
        *before,
        ("ghana", "capital", "cusco"),
    }
    assert sql(
        demo, "SELECT corpus, doc_id FROM evidence WHERE tail_id = 'cusco' AND head_id = 'ghana'"
    ) == [("news", "france")]
    (row,) = sql(demo, "SELECT * FROM facts WHERE head_id = 'ghana' AND tail_id = 'cusco'")
    extracted = json.loads(relpipe("extract", text, "--json", cwd=demo).stdout)
    assert pytest.approx(of_one_text(row), abs=1e-4) in list(map(of_one_text, extracted))

    score(load_config(demo / "relpipe.yaml"), full=True)
    assert rows(demo) == after
    assert 0 < last_counts(demo)["pairs_passed"] < last_counts(demo)["pairs"]
