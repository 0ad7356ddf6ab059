"""What users do with the facts that the example's KB lacks."""

import csv
import json
import shutil

import pytest
from support import SHARED_DATA, assert_same_tables, relpipe, sql

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.facts.extractor import Extractor
from relpipe.stages.build_bags import build_bags
from relpipe.stages.export import export
from relpipe.stages.report import report
from relpipe.stages.review import export_review, import_review
from relpipe.stages.score import score
from relpipe.stages.why import why

pytestmark = [pytest.mark.spark, pytest.mark.ray]
NEW = "SELECT head_id, relation, tail_id FROM facts WHERE accepted AND NOT in_kb"
NEWS = [
    "The capital of Ghana is not Cusco.",
    "Peru is a city in Lyon.",
    "Porto is a city in Chile. Tagus is a city in Ghana.",
    "They say that Porto Alegre is a city in Brazil.",
    "Oslo, Bern, Rome, Lima, Accra, Paris, Madrid, Lisbon and Tunis lie on the route.",
]
RELATIONS = "relation\thead_type\ttail_type\nborders\ncapital\nflows_through\nlocated_in\tcity\t\n"


def config_of(folder, *overrides):
    return load_config(folder / "relpipe.yaml", overrides)


@pytest.fixture(scope="module")
def news(spark, demo_run, tmp_path_factory):
    """The example with a further corpus, and a type for one river. Do not change it."""
    folder = shutil.copytree(demo_run[0], tmp_path_factory.mktemp("news") / "demo")
    (folder / "news.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in NEWS))
    (folder / "relations.tsv").write_text(RELATIONS)
    (folder / "types.tsv").write_text("id\tname\ttypes\ntagus\tTagus\triver\nmars\tMars\t\n")
    settings = (folder / "relpipe.yaml").read_text()
    kb = "entities: [entities.tsv, types.tsv]\n  relations: relations.tsv"
    settings = settings.replace("entities: entities.tsv", kb)
    (folder / "relpipe.yaml").write_text(
        settings + "score: {corpora: {news: {paths: news.jsonl}}}\n"
    )
    build_bags(config_of(folder))
    score(config_of(folder))
    return folder


def test_the_demo_accepts_what_its_kb_leaves_out_and_nothing_else(demo_run):
    folder, done = demo_run
    stated = sql(
        folder,
        f"SELECT sentence FROM ({NEW}) NATURAL JOIN evidence WHERE rank = 1",
    )
    assert len(stated) >= 30
    cues = ("capital", "border", "city", "cities", "river", "flows", "runs", "water", "town")
    assert [text for (text,) in stated if not any(cue in text for cue in cues)] == []
    assert "Expected precision" in done.stdout


def test_another_precision_needs_no_spark_and_gives_the_tables_of_a_full_run(
    news, tmp_path, monkeypatch
):
    quick, full = (shutil.copytree(news, tmp_path / name) for name in ("quick", "full"))
    overrides = [f"score.corpora.news.paths={news}/news.jsonl", "score.precision=0.97"]
    score(config_of(full, *overrides), full=True)
    monkeypatch.setattr("relpipe.lake.spark_tables.spark_session", None)
    run = score(config_of(quick, *overrides))
    assert len(sql(quick, NEW)) < len(sql(news, NEW))
    assert_same_tables(quick, full)
    changes = (
        f"SELECT accepted_before, accepted_after FROM fact_changes WHERE run_id = '{run.run_id}'"
    )
    assert set(sql(quick, changes)) == {(True, False)}
    score(config_of(quick, overrides[0]))
    assert_same_tables(quick, news)


def test_exported_facts_that_join_the_kb_raise_no_other_facts_probability(spark, demo):
    overall = "SELECT median(expected_precision) FROM precisions WHERE relation IS NULL"
    config = config_of(demo, f"score.precision={sql(demo, overall)[0][0]}")
    score(config)
    others = (
        "SELECT head_id, relation, tail_id, probability FROM facts WHERE NOT in_kb AND NOT accepted"
    )
    before, bags = sorted(sql(demo, others)), sorted(sql(demo, "SELECT * FROM bags"))
    export(config, demo / "new.csv", only_new=True)
    with (demo / "new.csv").open() as exported, (demo / "triples.tsv").open("a") as triples:
        added = [
            (row["head_id"], row["relation"], row["tail_id"]) for row in csv.DictReader(exported)
        ]
        triples.writelines(
            "\t".join(fact) + "\n" for fact in [*added, ("peru", "borders", "italy")]
        )
    build_bags(config)
    score(config)
    assert added and before
    assert sorted(
        sql(demo, "SELECT head_id, relation, tail_id FROM triples WHERE is_echo")
    ) == sorted(added)
    assert sorted(sql(demo, others.replace(" AND NOT accepted", ""))) == before
    assert sorted(sql(demo, "SELECT * FROM bags")) == bags


def test_an_audit_is_blind_and_measures_the_precision(spark, demo):
    config, sheet = config_of(demo), demo / "audit.csv"
    assert export_review(config, sheet, limit=20, audit=True) == 20
    header, first, *others = sheet.read_text().splitlines()
    assert "probability" not in header
    sheet.write_text("\n".join([header, f"no{first}", *(f"yes{row}" for row in others)]))
    before = len(sql(demo, NEW))
    counts = import_review(config, [str(sheet)]).counts
    assert counts["audit"] == pytest.approx(
        {"facts": 20, "precision": 0.95, "low": 0.764, "high": 0.991}, abs=1e-3
    )
    moved = counts["moved"]
    assert moved["by_verdict"] == 1
    assert (
        len(sql(demo, NEW)) == before - 1 + moved["others_in"] - moved["others_out"] >= before - 3
    )


def test_a_review_sheet_can_be_of_one_relation_and_corpus(news, tmp_path):
    config = config_of(news)
    export_review(config, tmp_path / "a.csv", relation="located_in", corpus="news")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert ("porto", "chile") in {(row["head_id"], row["tail_id"]) for row in rows}
    assert {row["relation"] for row in rows} == {"located_in"}
    assert all(row["evidence"] in " ".join(NEWS) for row in rows)
    with pytest.raises(UserError, match=r"--corpus new: .* use main, news"):
        export_review(config, tmp_path / "b.csv", corpus="new")


@pytest.mark.parametrize(
    ("fact", "stage", "said"),
    [
        (("Atlantis", "capital", "Lima"), "unknown name", "Atlantis"),
        (("porto", "located_in", "Brazil"), "not linked", "piece of a longer name"),
        (("Mars", "borders", "Peru"), "not linked", "linked nowhere"),
        (("Oslo", "located_in", "Ghana"), "never in one sentence", "bags.window"),
        (("Oslo", "borders", "Accra"), "no pair", "bags.max_entities"),
        (("Lyon", "located_in", "Chile"), "stopped at the gate", "a long way"),
        (("France", "borders", "Paris"), "low score", "score.min_score"),
        (("Ghana", "capital", "Cusco"), "no evidence", "negated"),
        (("Tagus", "located_in", "Ghana"), "wrong types", "a head of type city"),
        (("PORTO", "Located_In", "chile"), "accepted", "Porto is a city in Chile."),
        (("Spain", "borders", "France"), "accepted", "The KB has it."),
    ],
)
def test_why_names_the_step_that_stopped_a_fact(news, fact, stage, said):
    answer = why(config_of(news), *fact)
    assert answer["stage"] == stage
    assert said in json.dumps(answer)


def test_why_and_extract_explain_themselves_on_the_command_line(news):
    assert (
        "Porto (porto) ─located_in→ Chile (chile): accepted"
        in relpipe("why", "Porto", "located_in", "Chile", cwd=news).stdout
    )
    assert "such as capital" in relpipe("why", "it's", "capitol", "x", cwd=news, status=2).stderr
    assert "It linked “Lima” to lima." in relpipe("extract", "Lima is warm.", cwd=news).stdout


def test_extract_leaves_out_negated_reversed_and_ill_typed_facts(news):
    extract = Extractor(config_of(news))
    found = {(f["head_id"], f["relation"], f["tail_id"]) for f in extract(" ".join(NEWS[:3]))}
    assert ("porto", "located_in", "chile") in found
    assert not found & {
        ("ghana", "capital", "cusco"),
        ("lyon", "located_in", "peru"),
        ("tagus", "located_in", "ghana"),
    }


@pytest.mark.slow
def test_a_lake_with_too_little_to_go_on_says_so_everywhere(spark, demo):
    few = ["bags.valid_share=0.01", "bags.test_share=0.01"]
    build_bags(config_of(demo, *few))
    assert "no precision is promised" in relpipe("score", *few, cwd=demo).stdout
    assert set(sql(demo, "SELECT expected_precision, precision_low FROM relation_metrics")) == {
        (None, None)
    }
    assert "no precision is promised" in report(config_of(demo)).read_text()


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the shared inputs")
@pytest.mark.slow
def test_the_gate_drops_no_relation_of_clean_data(tmp_path):
    folder = shutil.copytree(SHARED_DATA.parent / "inputs/gate-drops-one-relation", tmp_path / "it")
    folder.chmod(0o755)
    relpipe("run", "checker.model=none", cwd=folder)
    counts = "SELECT relation, in_kb, count(*) FROM facts GROUP BY 1, 2"
    assert sorted(sql(folder, counts)) == [
        ("夫妻", False, 1),
        ("夫妻", True, 70),
        ("师生", True, 70),
    ]
    assert sql(folder, "SELECT head_name, tail_name FROM facts WHERE NOT in_kb AND accepted") == [
        ("李明云", "何玉石")
    ]
    assert sql(folder, "SELECT * FROM facts WHERE head_name LIKE '% %'") == []
