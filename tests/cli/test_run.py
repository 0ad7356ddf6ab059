"""The commands as users type them, on the example, with real Spark and Ray."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from support import last_counts, relpipe, sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.evaluation.held_out import HeldOut
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.stages.build_bags import build_bags
from relpipe.stages.compare import compare
from relpipe.stages.evaluate import evaluate
from relpipe.training.examples import Examples

pytestmark = [pytest.mark.spark, pytest.mark.ray]

WIDE_VALID = "bags.valid_share=0.3"  # By default the example has too few facts to validate on.


def test_run_finds_facts_that_the_kb_lacks_and_says_what_to_type(demo_run):
    folder, done = demo_run
    new = sql(folder, "SELECT head_id, relation, tail_id FROM facts WHERE NOT in_kb")
    known = {tuple(line.split("\t")) for line in (folder / "triples.tsv").read_text().splitlines()}
    assert len(new) >= 5
    assert not known & set(new)
    assert "relpipe sql 'SELECT" in done.stdout
    assert all(line[:2].isdigit() for line in done.stderr.splitlines()), "an engine was not quiet"
    assert sql(folder, "SELECT stage, status FROM runs ORDER BY started_at") == [
        (stage, "succeeded") for stage in ("build-bags", "train", "score")
    ]


def test_every_fact_has_evidence_whose_offsets_cover_its_names(demo_run):
    joined = sql(
        demo_run[0],
        """SELECT head_name, tail_name, sentence, head_start, head_end, tail_start, tail_end
           FROM facts LEFT JOIN evidence USING (head_id, relation, tail_id)""",
    )
    assert len(joined) > 100
    for head, tail, sentence, *at in joined:
        assert (sentence[at[0] : at[1]], sentence[at[2] : at[3]]) == (head, tail)


def test_seen_in_training_follows_the_split(demo_run):
    statement = (
        "SELECT DISTINCT split, seen_in_training FROM facts JOIN bags USING (head_id, tail_id)"
    )
    assert set(sql(demo_run[0], statement)) == {("train", True), ("valid", False), ("test", False)}


def test_sql_prints_csv_and_json_and_explains_a_mistake(demo_run):
    folder, query = demo_run[0], "SELECT '=1+1' AS a, -2 AS b, [1] AS c"
    assert relpipe("sql", query, "--format", "csv", cwd=folder).stdout == "a,b,c\n'=1+1,-2,[1]\n"
    assert json.loads(relpipe("sql", query, "--format", "json", cwd=folder).stdout) == [
        {"a": "=1+1", "b": -2, "c": [1]}
    ]
    assert (
        "The tables are bags," in relpipe("sql", "SELECT * FROM fact", cwd=folder, status=2).stderr
    )


def test_sql_cannot_change_a_table(demo):
    with pytest.raises(UserError):
        sql(demo, "INSERT INTO triples VALUES ('a', 'b', 'c')")
    assert Lake(demo / "lake").version("triples") == 1


def test_a_table_from_a_newer_release_is_refused(demo):
    DeltaTable(demo / "lake/facts").alter.set_table_properties(
        {"relpipe.format_version": "9"}, raise_if_not_exists=False
    )
    with pytest.raises(UserError, match="format version 9; upgrade relpipe"):
        sql(demo, "SELECT * FROM facts")


def test_a_test_label_cannot_reach_a_prediction(demo):
    def predictions():
        done = relpipe("evaluate", "--json", "--predictions", "p.jsonl", cwd=demo)
        return json.loads(done.stdout)["auc"], (demo / "p.jsonl").read_text()

    auc, ranked = predictions()
    lake = Lake(demo / "lake")
    files = lake.files("examples", partition="test")
    examples = pa.concat_tables(lake.parquet("examples", file).read() for file in files)
    examples = examples.append_column("split", pa.array(["test"] * len(examples)))
    examples = examples.set_column(
        examples.column_names.index("labels"), "labels", examples["labels"][::-1]
    )
    write_deltalake(demo / "lake/examples", examples, mode="overwrite", predicate="split = 'test'")
    shuffled_auc, shuffled_ranked = predictions()
    assert shuffled_ranked == ranked
    assert shuffled_auc < auc / 2


@pytest.mark.slow
def test_two_workers_train_a_second_model_that_compare_and_tune_can_use(spark, demo):
    build_bags(load_config(demo / "relpipe.yaml", [WIDE_VALID]))
    config = load_config(demo / "relpipe.yaml")
    assert evaluate(config, "valid")["pairs_left_out_as_trained_on"] > 0

    relpipe(
        "train",
        "model.name=multir",
        "model.teacher=shtcnn",
        "train.workers=2",
        "train.promote=always",
        cwd=demo,
    )
    counts = last_counts(demo)
    assert np.ptp(counts["bags_per_worker"]) <= 1
    assert evaluate(config, "valid")["auc"] == pytest.approx(counts["best"]["auc"], abs=0.02)
    assert registry.model_folder(Lake(demo / "lake")).name.endswith("multir")

    compared = compare(config, picture=demo / "curves.png")
    assert [model["name"] for model in compared["models"]] == ["multir", "shtcnn"]
    assert (demo / "curves.png").read_bytes().startswith(b"\x89PNG")
    for case in compared["disagreements"]:
        assert case["head_name"] in case["sentences"][0]

    space = "tune.space={word_learning_rate: [0.05]}"
    frozen = ("model.name=mintz", "model.settings.word_learning_rate=0", "train.epochs=2")
    assert (
        "model.settings.word_learning_rate=0.05"
        in relpipe("tune", *frozen, space, "tune.trials=2", cwd=demo).stdout
    )


def test_an_embedded_ray_listens_on_loopback_alone_and_stops_when_told(demo):
    command = [sys.executable, "-m", "relpipe", "train", "train.workers=2", "train.epochs=10000"]
    with subprocess.Popen(command, cwd=demo, stderr=subprocess.PIPE, text=True) as training:
        try:
            assert any("epoch 1" in line for line in training.stderr)
            children = psutil.Process(training.pid).children(recursive=True)
            sockets = [
                s for child in children if child.is_running() for s in child.net_connections("tcp")
            ]
        finally:
            os.kill(training.pid, signal.SIGTERM)
        assert training.wait(120) == 130
    addresses = {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"}
    assert set() < addresses <= {"127.0.0.1", "::1"}
    assert [p for p in psutil.wait_procs(children, timeout=30)[1] if p.status() != "zombie"] == []
    assert sql(demo, "SELECT status FROM runs ORDER BY started_at DESC LIMIT 1") == [
        ("interrupted",)
    ]
    assert len(list(demo.glob("lake/training/*/plan.json"))) == 1


def test_a_contest_of_models_reads_a_bounded_sample(demo_run):
    lake = Lake.open(str(demo_run[0] / "lake"))
    whole = Examples(lake, lake.version("examples"))
    some = Examples(lake, whole.version, most_held_out=30)
    pairs = [{*map(tuple, HeldOut(each, "valid", []).truth.pairs)} for each in (some, whole)]
    assert len(pairs[0]) == 30 and pairs[0] < pairs[1]
    assert sum(map(len, some.batches("train", size=16))) == whole.count("train")
