"""Entities that the KB lacks, and relations that have only a phrase, through whole runs."""

import json
import random
import shutil

import pandas as pd
import pytest
import rdflib
from chat_server import chat_server
from support import of_one_text, sql

from relpipe.config import load_config
from relpipe.facts.extractor import Extractor
from relpipe.stages.build_bags import build_bags
from relpipe.stages.export import export
from relpipe.stages.purge import purge
from relpipe.stages.review import import_review
from relpipe.stages.score import score
from relpipe.stages.train import train

pytestmark = [pytest.mark.spark, pytest.mark.ray]

NEWS = {
    "5": "Visitors to Ghana often stop in the city of Tamale.",
    "6": "The goalkeeper John Smith saved a penalty for Tranmere Rovers in Peru.",
    "7": "The capital of Chile is Valdivia.",
}
SETTINGS = ["linker.discover=true", "score.corpora.news.paths=news.jsonl", "score.min_score=0.05"]
TAMALE = "FROM facts WHERE head_name = 'Tamale' AND relation = 'located_in'"


def write_lines(file, rows):
    file.write_text("\n".join(map(json.dumps, rows)))


def updated(folder, news):
    write_lines(folder / "news.jsonl", ({"id": n, "text": text} for n, text in news.items()))
    config = load_config(folder / "relpipe.yaml", SETTINGS)
    build_bags(config), score(config)
    return config


@pytest.fixture(scope="module")
def discovered(spark, demo_run, tmp_path_factory):
    folder = shutil.copytree(demo_run[0], tmp_path_factory.mktemp("discovered") / "demo")
    config = updated(folder, NEWS)
    (folder / "yes.csv").write_text(
        "verdict,head_id,relation,tail_id\nyes,new:tamale,located_in,ghana"
    )
    import_review(config, [str(folder / "yes.csv")])
    return folder, config


def test_a_new_entity_is_listed_and_marked_in_facts_and_in_every_export(discovered, tmp_path):
    folder, config = discovered
    listed = "SELECT name, is_new, kind, n_mentions, n_docs FROM entities WHERE entity_id = '{}'"
    assert sql(folder, listed.format("new:tamale")) == [("Tamale", True, "place", 1, 1)]
    assert sql(folder, listed.format("ghana"))[0][:3] == ("Ghana", False, "place")
    assert sql(folder, f"SELECT head_is_new, tail_is_new {TAMALE}") == [(True, False)]

    for name in ("f.csv", "f.jsonl", "f.nt"):
        export(config, tmp_path / name)
    export(config, tmp_path, "neo4j")
    for rows in (pd.read_csv(tmp_path / "f.csv"), pd.read_json(tmp_path / "f.jsonl", lines=True)):
        assert (rows.head_is_new == rows.head_id.str.startswith("new:")).all()
        assert "Tamale" in set(rows[rows.head_is_new].head_name)
    graph = rdflib.Graph().parse(tmp_path / "f.nt")
    new = graph.query("SELECT ?name { ?entity a <urn:relpipe:NewEntity>; rdfs:label ?name }")
    assert {"Tamale"} <= {str(name) for (name,) in new} <= {"Tamale", "Valdivia", "Tranmere Rovers"}
    labels = pd.read_csv(tmp_path / "nodes.csv").set_index("name")[":LABEL"]
    assert (labels["Tamale"], labels["Ghana"]) == ("Entity;NewEntity", "Entity")


def test_extract_gives_the_fact_that_the_lake_has(discovered):
    folder, config = discovered
    (row,) = sql(folder, f"SELECT * {TAMALE}")
    (extracted,) = (f for f in Extractor(config)(NEWS["5"]) if f["relation"] == "located_in")
    assert of_one_text(extracted) == pytest.approx(of_one_text(row), abs=1e-4)


@pytest.mark.slow
def test_ids_last_a_verdict_follows_its_entity_into_the_kb_and_a_purge_forgets(
    discovered, tmp_path
):
    folder = shutil.copytree(discovered[0], tmp_path / "demo")
    ((first_run,),) = sql(folder, f"SELECT first_run_id {TAMALE}")
    with (folder / "entities.tsv").open("a") as entities:
        entities.write("Q217040\tTamale\n")
    with (folder / "triples.tsv").open("a") as triples:
        triples.write("Q217040\tlocated_in\tghana\n")
    config = updated(folder, NEWS | {"1": "Senator John Smith voted against the tobacco subsidy."})

    kept = f"SELECT head_id, head_is_new, verdict, first_run_id {TAMALE}"
    assert sql(folder, kept) == [("Q217040", False, True, first_run)]
    named = "SELECT entity_id, former_ids FROM entities WHERE name = 'Tamale'"
    assert sql(folder, named) == [("Q217040", ["new:tamale"])]
    assert sql(folder, "SELECT head_id FROM triples WHERE is_echo") == [("Q217040",)]
    smiths = "SELECT doc_id, entity_id FROM mentions WHERE surface = 'John Smith' ORDER BY 1"
    (_, senator), goalkeeper = sql(folder, smiths)
    assert goalkeeper == ("6", "new:john_smith") and senator.startswith("new:john_smith~")

    purge(config, ["6"], "news")
    for table in ("entities", "sightings"):
        left = f"SELECT entity_id FROM {table} WHERE name IN ('John Smith', 'Tranmere Rovers')"
        assert sql(folder, left) == [(senator,)]


@pytest.mark.slow
def test_a_relation_with_no_triple_is_learnt_from_its_phrase(spark, demo):
    chance = random.Random(0)
    firms = [
        f"{a}{b} Group" for a in ("Nor", "Bel", "Tal", "Vin") for b in ("ex", "ico", "ura", "ton")
    ]
    verbs = {"bought": 60, "has bought": 30, "sued": 60, "met with": 60}
    said = [
        (verb, *chance.sample(firms, 2), chance.randrange(1900, 2000))
        for verb, n in verbs.items()
        for _ in range(n)
    ]
    texts = (f"In {year}, {one} {verb} {other}." for verb, one, other, year in said)
    write_lines(demo / "firms.jsonl", ({"id": f"f{n}", "text": t} for n, t in enumerate(texts)))
    write_lines(demo / "news.jsonl", [{"id": 1, "text": "In 2001, Norex Group bought Nokia."}])

    def reads(text, claim):
        return 0.999 if claim.rstrip(".") in text.replace("has bought", "bought") else 0.01

    with chat_server(reads) as server:
        settings = [
            *SETTINGS,
            f"checker.url={server.url}",
            "corpus.paths=[corpus.jsonl,firms.jsonl]",
        ]
        settings += ["relations.acquired.phrase='{head} bought {tail}.'", "checker.budget=2000"]
        config = load_config(demo / "relpipe.yaml", [*settings, "train.promote=always"])
        build_bags(config), train(config), score(config)
    found = set(
        sql(demo, "SELECT head_name, tail_name FROM facts WHERE relation = 'acquired' AND accepted")
    )
    true = {(one, other) for verb, one, other, _ in said if "bought" in verb} | {
        ("Norex Group", "Nokia")
    }
    assert found <= true and ("Norex Group", "Nokia") in found
    assert len(found) > 0.7 * len(true)


@pytest.mark.slow
def test_supplied_mentions_name_the_entities_of_a_kb_that_has_only_triples(spark, demo):
    names = dict(sql(demo, "SELECT entity_id, name FROM entities"))
    code = {entity: f"Q{number}" for number, entity in enumerate(names)}
    stored = sql(demo, "SELECT sentence_id, text, mentions FROM sentences")
    coded = (
        {"id": n, "text": text, "mentions": [m | {"entity_id": code[m["entity_id"]]} for m in own]}
        for n, text, own in stored
    )
    write_lines(demo / "coded.jsonl", coded)
    triples = sql(demo, "SELECT head_id, relation, tail_id FROM triples")
    write_lines(
        demo / "kb.jsonl",
        ({"head": code[h], "relation": r, "tail": code[t]} for h, r, t in triples),
    )
    settings = ["corpus.paths=coded.jsonl", "kb.triples=kb.jsonl", "kb.entities=null"]
    config = load_config(demo / "relpipe.yaml", settings)
    build_bags(config, full=True)
    best = Extractor(config)("The capital of Peru is Lima.")[0]
    assert (best["head_id"], best["head_name"], best["relation"]) == (
        code["peru"],
        "Peru",
        "capital",
    )
