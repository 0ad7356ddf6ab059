import json
import shutil
from urllib.parse import unquote

import pandas as pd
import pytest
import rdflib
from playwright.sync_api import sync_playwright
from support import sql

from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Instance
from relpipe.stages.explain import explain
from relpipe.stages.export import export
from relpipe.stages.report import report

pytestmark = [pytest.mark.spark, pytest.mark.ray]

FACT = ["head_id", "relation", "tail_id"]


@pytest.fixture
def accepted(scored):
    return set(sql(scored, "SELECT head_id, relation, tail_id FROM facts WHERE accepted"))


def test_csv_and_json_lines_hold_the_accepted_facts(config, accepted, tmp_path):
    assert (
        export(config, tmp_path / "f.csv") == export(config, tmp_path / "f.jsonl") == len(accepted)
    )
    table, lines = pd.read_csv(tmp_path / "f.csv"), pd.read_json(tmp_path / "f.jsonl", lines=True)
    assert set(map(tuple, table[FACT].values)) == set(map(tuple, lines[FACT].values)) == accepted
    cusco = "head_id == 'ghana' and tail_id == 'cusco'"
    assert table.query(cusco).sentence.item().startswith("'=1+1 <script>")
    assert lines.query(cusco).evidence.item()[0]["sentence"].startswith("=1+1 <script>")
    assert export(config, tmp_path / "new.csv", only_new=True) == (~table.in_kb).sum()


def test_n_triples_parse_and_carry_their_provenance(config, accepted, tmp_path):
    export(config, tmp_path / "f.nt", base="https://example.org/")
    graph = rdflib.Graph().parse(tmp_path / "f.nt", format="nt")
    found = graph.query(
        """SELECT DISTINCT ?s ?p ?o { ?s ?p ?o . ?s rdfs:label ?name .
             ?fact rdf:subject ?s; rdf:predicate ?p; rdf:object ?o; <urn:relpipe:score> ?score;
                   prov:wasDerivedFrom ?document . FILTER (?score > 0) }"""
    )
    assert {tuple(unquote(term.rpartition("/")[2]) for term in row) for row in found} == accepted


def test_neo4j_relationships_join_listed_nodes(config, accepted, tmp_path):
    export(config, tmp_path, "neo4j")
    nodes, edges = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("nodes", "relationships"))
    assert set(map(tuple, edges[[":START_ID", ":TYPE", ":END_ID"]].values)) == accepted
    assert sorted(nodes["id:ID"]) == sorted({*edges[":START_ID"], *edges[":END_ID"]})


def test_bags_come_out_as_opennre_rows(scored, config, tmp_path):
    export(config, tmp_path, "opennre")
    rows = list(read_file(File(str(tmp_path / "train.jsonl"), ""), Instance))
    labelled = sql(
        scored, "SELECT head_id, unnest(labels), tail_id FROM examples WHERE split = 'train'"
    )
    assert {(r.head_id, r.relation, r.tail_id) for r in rows if r.relation} == set(labelled)
    assert json.loads((tmp_path / "rel2id.json").read_text())["NA"] == 0


def test_a_bag_model_is_explained_by_its_cue_words(config, tmp_path):
    found = explain(config, "test", folder=tmp_path)
    assert any("border" in trigram for trigram, _ in found["trigrams"]["borders"])
    assert len(list(tmp_path.glob("*.png"))) == 4


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_works_in_chromium_and_text_stays_text(scored, config, tmp_path):
    file, problems = report(config, tmp_path / "report.html"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url == file.as_uri() or problems.append(r.url))
        page.goto(file.as_uri())
        ((new,),) = sql(scored, "SELECT count(*) FROM facts WHERE accepted AND NOT in_kb")
        assert page.inner_text("h1") == f"{new} new facts accepted"
        assert "are already in the KB" in page.inner_text("#funnel")
        assert page.locator("polyline").count() == 3

        shown = page.locator("#facts li:visible")
        assert shown.count() == 50
        page.fill("#search", "GHANA cusco")
        assert shown.locator("mark.head").all_inner_texts() == ["Ghana"]
        assert shown.locator("mark.tail").all_inner_texts() == ["Cusco"]
        assert "<script>window.hacked=1</script>" in shown.inner_text()
        assert shown.locator("a, img").count() == 0
        page.select_option("#relation", "borders")
        assert shown.count() == 0
        assert (page.evaluate("window.hacked"), problems) == (None, [])
