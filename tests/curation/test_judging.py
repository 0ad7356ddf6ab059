import json
import shutil

import pytest
from support import of_one_text, sql

from relpipe.config import RelationSettings, load_config
from relpipe.errors import UserError
from relpipe.facts.argument_types import ROLES
from relpipe.facts.extractor import Extractor
from relpipe.facts.traits import Traits
from relpipe.kb.canonical import canonical, traits_of
from relpipe.scoring import type_filter
from relpipe.scoring.facts import place_sentences, rank_evidence
from relpipe.scoring.judging import mark_conflicts, with_rivals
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
        "spouse": RelationSettings(symmetric=False, single_valued=False),
        "wrote": RelationSettings(inverse="rare"),
    }
    assert traits_of(triples, declared) == ([], {"wrote": "rare"}, [])
    with pytest.raises(UserError, match="no relation spuose"):
        traits_of(triples, {"spuose": RelationSettings(symmetric=True)})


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


def test_conflicts_and_rivals_are_found_from_the_single_valued_side(spark):
    expected = {
        ("ann", "born_in", "rome", True, 0.9, None): (None, 0.6),
        ("ann", "born_in", "oslo", False, 0.6, None): ("kb", 0.9),
        ("bob", "born_in", "rome", False, 0.3, True): (None, None),
        ("bob", "born_in", "oslo", False, 0.9, False): (None, 1),
        ("peru", "has_capital", "lima", False, 0.8, None): (None, 0.7),
        ("chile", "has_capital", "lima", False, 0.7, None): (None, 0.8),
        ("peru", "has_capital", "cusco", False, 0.9, None): (None, None),
    }
    columns = f"{FACT}, in_kb boolean, probability double, verdict boolean"
    facts = spark.createDataFrame(list(expected), columns).selectExpr("*", "1.0 AS support")
    known = spark.createDataFrame([("ann", "born_in", "rome")], FACT)
    marked = with_rivals(mark_conflicts(facts, known, TRAITS), TRAITS, 0).collect()
    assert {row[:6]: (row.conflict, row.rival) for row in marked} == expected


def test_a_sentence_in_two_corpora_is_one_piece_of_evidence(spark):
    columns = "sentence_id long, sentence string, weight double, score double, "
    columns += "head_start int, seen_in_training boolean"
    rows = [(1, "same", 0.9, 0.5), (2, "same", 0.9, 0.7), (3, "other", 0.4, 0.5)]
    candidates = spark.createDataFrame(
        [("a", "r", "b", *row, 0, False) for row in rows], f"{FACT}, {columns}"
    )
    placed = place_sentences(candidates).selectExpr("*", "CAST(NULL AS double) AS checked")
    evidence = rank_evidence(placed, 3).select("rank", "sentence_id", "score").collect()
    assert sorted(map(tuple, evidence)) == [(1, 1, 0.7), (2, 3, 0.7)]


def test_accepted_follows_the_threshold_and_the_support(scored, tmp_path):
    ((middle,),) = sql(scored, "SELECT median(support) FROM facts")
    stricter = shutil.copytree(scored, tmp_path / "stricter")
    score(load_config(stricter / "relpipe.yaml", [f"score.min_support={middle}"]))
    joined = f"""SELECT DISTINCT accepted, probability >= threshold AND facts.support >= {middle}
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
        assert of_one_text(own) == pytest.approx(of_one_text(row), abs=1e-4)


def test_beside_a_new_entity_a_known_one_must_be_of_a_fitting_kind_too(spark):
    columns = ", ".join(
        f"{role}_kind string, {role}_is_new boolean, {role}_types array<string>" for role in ROLES
    )
    ends = {
        "person": ("person", False, []),
        "land": ("place", False, []),
        "unseen": (None, False, []),
    }
    ends |= {"new person": ("person", True, ["person"]), "new land": ("place", True, ["place"])}
    rows = [
        (f"{head}, {tail}", "sibling", *ends[head], *ends[tail])
        for head in ("person", "land", "unseen")
        for tail in ("person", "new person", "new land")
    ]
    rows = spark.createDataFrame(rows, f"name string, relation string, {columns}")
    kept = rows.filter(type_filter.fits({}, {("sibling", role): ["person"] for role in ROLES}))
    assert {row.name for row in kept.collect()} == {
        *("person, person", "land, person", "unseen, person"),
        *("person, new person", "unseen, new person"),
    }
