import json
import shutil

import pytest
from support import sql

from relpipe.bags.traits import canonical, traits_of
from relpipe.config import Relation, load_config
from relpipe.errors import UserError
from relpipe.metrics.traits import Traits
from relpipe.scoring.facts import gather_evidence
from relpipe.scoring.judging import mark_conflicts
from relpipe.stages.extract import Extractor
from relpipe.stages.score import score

pytestmark = [pytest.mark.spark, pytest.mark.ray]

FACT = "head_id string, relation string, tail_id string"
TRAITS = Traits(["spouse"], {"has_capital": "capital_of"}, ["capital_of", "born_in"])


def test_traits_are_inferred_from_enough_triples_unless_declared(spark):
    rows = [(f"a{n}", "spouse", f"b{n}") for n in range(60)]
    rows += [(tail, relation, head) for head, relation, tail in rows[:40]]
    rows += [(f"a{n % 30}", "wrote", f"b{n}") for n in range(60)] + [
        ("a", "rare", "b"),
        ("b", "rare", "a"),
    ]
    triples = spark.createDataFrame(rows, FACT)
    assert traits_of(triples, {}) == (["spouse"], {}, ["spouse"])
    declared = {
        "spouse": Relation(symmetric=False, single_valued=False),
        "wrote": Relation(inverse="rare"),
    }
    assert traits_of(triples, declared) == ([], {"wrote": "rare"}, [])
    with pytest.raises(UserError, match="no relation spuose"):
        traits_of(triples, {"spuose": Relation(symmetric=True)})


def test_a_mirrored_fact_turns_round_with_its_spans(spark):
    given = [
        ("z", "spouse", "a"),
        ("a", "spouse", "z"),
        ("lima", "capital_of", "peru"),
        ("z", "likes", "a"),
    ]
    rows = spark.createDataFrame(
        [(*f, 1, 2) for f in given], f"{FACT}, head_start int, tail_start int"
    )
    turned = list(map(tuple, canonical(rows, TRAITS).collect()))
    assert turned == [
        ("a", "spouse", "z", 2, 1),
        ("a", "spouse", "z", 1, 2),
        ("peru", "has_capital", "lima", 2, 1),
        ("z", "likes", "a", 1, 2),
    ]
    assert list(map(TRAITS.canonical, given)) == [row[:3] for row in turned]


def test_conflicts_are_marked_from_the_single_valued_side(spark):
    expected = {
        ("ann", "born_in", "rome", True, True): None,
        ("ann", "born_in", "oslo", False, True): "kb",
        ("bob", "born_in", "rome", False, True): None,
        ("bob", "born_in", "oslo", False, False): "facts",
        ("peru", "has_capital", "lima", False, True): "facts",
        ("chile", "has_capital", "lima", False, True): "facts",
        ("peru", "has_capital", "cusco", False, True): None,
    }
    facts = spark.createDataFrame(list(expected), f"{FACT}, in_kb boolean, accepted boolean")
    known = spark.createDataFrame([("ann", "born_in", "rome")], FACT)
    assert {
        row[:5]: row.conflict for row in mark_conflicts(facts, known, TRAITS).collect()
    } == expected


def test_a_sentence_in_two_corpora_is_one_piece_of_evidence(spark):
    columns = "sentence_id long, sentence string, weight double, score double, "
    columns += "head_start int, seen_in_training boolean"
    rows = [(1, "same", 0.9, 0.5), (2, "same", 0.9, 0.7), (3, "other", 0.4, 0.5)]
    candidates = spark.createDataFrame(
        [("a", "r", "b", *row, 0, False) for row in rows], f"{FACT}, {columns}"
    )
    evidence = gather_evidence(candidates, 3).select("rank", "sentence_id", "score").collect()
    assert sorted(map(tuple, evidence)) == [(1, 1, 0.7), (2, 3, 0.7)]


def test_accepted_follows_the_threshold_and_the_support(scored, tmp_path):
    ((middle,),) = sql(scored, "SELECT median(support) FROM facts")
    stricter = shutil.copytree(scored, tmp_path / "stricter")
    score(load_config(stricter / "relpipe.yaml", [f"score.min_support={middle}"]))
    joined = f"""SELECT DISTINCT accepted, score >= threshold AND facts.support >= {middle}
                 FROM facts JOIN relation_metrics USING (relation)"""
    assert set(sql(stricter, joined)) == {(True, True), (False, False)}
    assert sql(scored, "SELECT * FROM facts WHERE relation = 'borders' AND head_id > tail_id") == []
    assert sql(
        scored, "SELECT conflict FROM facts WHERE head_id = 'ghana' AND tail_id = 'cusco'"
    ) == [("kb",)]


def test_extract_gives_the_spark_jobs_rows_for_one_document(scored, config):
    document = json.loads((scored / "news.jsonl").read_text())
    extracted = Extractor(config)(document["text"], document["title"])
    assert len(extracted) >= 2
    stored = """SELECT * FROM facts WHERE head_id || relation || tail_id IN
                (SELECT head_id || relation || tail_id FROM candidates WHERE corpus = 'news')
                ORDER BY score DESC"""
    for own, row in zip(extracted, sql(scored, stored), strict=True):
        assert list(own.values())[:-1] == pytest.approx(list(row[:-1]), abs=1e-4)
