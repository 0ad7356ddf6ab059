"""Labelled sentences from files to predictions, facts and explanations."""

import json

import pytest
from support import PATTERNS, labelled_sentences, relpipe, sql

from relpipe.config import load_config
from relpipe.lake import registry
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.model import Model
from relpipe.stages.build_bags import build_bags
from relpipe.stages.evaluate import evaluate
from relpipe.stages.explain import explain
from relpipe.stages.extract import Extractor
from relpipe.stages.purge import purge
from relpipe.stages.score import score
from relpipe.training.examples import Examples
from relpipe.training.preparing import export_plan, untrained_model
from relpipe.training.shard_reader import read_shard

pytestmark = [pytest.mark.spark, pytest.mark.ray]

CONFIG = """
dataset: {kind: sentences, train: train.txt, test: test.txt}
model: {vectors: none, settings: {epochs: 4, filters: 32}}
relations: {Cause-Effect: {symmetric: false}}
bags: {valid_share: 0.3}
score: {corpora: {marked: {paths: marked.txt}, prose: {paths: prose.txt}}}
"""


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sentences")
    (folder / "train.txt").write_text(labelled_sentences(range(1, 401)))
    (folder / "test.txt").write_text(labelled_sentences(range(400, 460)))
    (folder / "marked.txt").write_text('x\t"A <e1>fever</e1> resulted from a <e2>virus</e2>."\n')
    (folder / "prose.txt").write_text("In May the noise resulted from a tractor.")
    (folder / "relpipe.yaml").write_text(CONFIG)
    build_bags(load_config(folder / "relpipe.yaml"))
    assert "validation macro-F1" in relpipe("train", cwd=folder).stdout
    score(load_config(folder / "relpipe.yaml"))
    return folder


def test_a_test_sentence_leaves_the_training_file(folder):
    assert sql(folder, "SELECT reason FROM rejects") == [("its text is also in the split test",)]
    assert sql(folder, "SELECT split FROM examples WHERE id = '400'") == [("test",)]


def test_spark_predicts_what_evaluate_measures(folder):
    done = relpipe("evaluate", "--answers", "answers.txt", "--predictions", "p.jsonl", cwd=folder)
    assert "Official macro-F1 100.00%" in done.stdout
    assert "Wrong direction" in done.stdout
    rows = sql(
        folder, "SELECT id, relation, score FROM predictions WHERE corpus = 'dataset' ORDER BY id"
    )
    assert (folder / "answers.txt").read_text() == "".join(f"{r[0]}\t{r[1]}\n" for r in rows)
    written = [json.loads(line)["score"] for line in (folder / "p.jsonl").read_text().splitlines()]
    assert written == pytest.approx([row[2] for row in rows], abs=1e-5)
    assert {row[1] for row in rows} == set(PATTERNS)


def test_marked_sentences_get_predictions_and_prose_gets_facts_the_right_way_round(folder):
    marked = sql(folder, "SELECT id, relation FROM predictions WHERE corpus = 'marked'")
    assert marked == [("x", "Cause-Effect(e2,e1)")]
    fact = ("tractor", "Cause-Effect", "noise")
    found = "SELECT head_id, relation, tail_id FROM facts NATURAL JOIN evidence"
    assert {(h, r, t) for h, r, t in sql(folder, found)} == {fact}
    (extracted,) = Extractor(load_config(folder / "relpipe.yaml"))(
        (folder / "prose.txt").read_text()
    )
    assert extracted["score"] == pytest.approx(
        sql(folder, "SELECT score FROM facts")[0][0], abs=1e-5
    )


def test_explain_finds_the_cue_words(folder):
    own = "A $5 <e1>storm</e1> caused a $\\bad <e2>flood</e2>."
    found = explain(load_config(folder / "relpipe.yaml"), sentences=[own])
    assert "caused" in found["trigrams"]["Cause-Effect(e1,e2)"][0][0]
    assert {file.stem for file in folder.glob("lake/reports/explain/*.png")} == {
        "attention",
        "trigrams",
        "errors",
        "epochs",
    }


@pytest.mark.slow
def test_a_teacher_labels_unlabelled_sentences_but_never_a_held_out_one(folder, tmp_path):
    held_out = [
        row[0] for row in sql(folder, "SELECT sentence FROM predictions WHERE corpus = 'dataset'")
    ]
    (tmp_path / "text.txt").write_text(
        "\n".join([*held_out, "A drought caused a famine.", "A virus caused a fever."])
    )
    overrides = ["model.teacher=attcnn", f"model.unlabelled.paths={tmp_path / 'text.txt'}"]
    config, lake = load_config(folder / "relpipe.yaml", overrides), Lake(folder / "lake")
    examples, teacher = (
        Examples(lake, lake.version("examples")),
        Model.load(registry.model_folder(lake)),
    )
    student = untrained_model(examples, config)
    (shard,) = export_plan(examples, student, config, Store(str(tmp_path)), teacher).train
    assert shard.n_bags == examples.count("train") + 2
    (bags,) = read_shard(shard)
    is_short = bags.instances.offsets[1:] - bags.instances.offsets[:-1] == 6
    taught = bags.labels[is_short].argmax(1)
    assert [student.card.relations[n] for n in taught] == ["Cause-Effect(e1,e2)"] * 2


def test_a_purged_sentence_leaves_the_examples_and_the_predictions(folder):
    config = load_config(folder / "relpipe.yaml")
    ((doc_id,),) = sql(folder, "SELECT doc_id FROM sentences WHERE text LIKE 'In 459 %'")
    purge(config, [doc_id])
    assert sql(folder, "SELECT id FROM predictions WHERE id = '459'") == []
    assert evaluate(config)["sentences"] == 59
