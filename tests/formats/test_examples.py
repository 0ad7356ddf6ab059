"""Files in the shapes that people publish, each read through its own config."""

from collections import Counter
from pathlib import Path

import pytest

from relpipe.cli.check_report import show
from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.files import corpus_files
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Reject, Triple
from relpipe.stages.check import check
from relpipe.text.cleaning import clean
from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise

EXAMPLES = Path(__file__).parent / "examples"
OBO, SUBCLASS = "http://purl.obolibrary.org/obo/", "http://www.w3.org/2000/01/rdf-schema#subClassOf"


def config_of(name, *overrides):
    return load_config(EXAMPLES / name / "relpipe.yaml", overrides)


def rows_of(name, record, *overrides):
    config = config_of(name, *overrides)
    if record is Instance:
        files = dataset_files(config.dataset, "train")
    elif record is Document:
        files = corpus_files(config.corpus)
    else:
        files = kb_files(config.kb, "triples" if record is Triple else "entities")
    return [row for file in files for row in read_file(file, record)]


def triples_of(name, *overrides):
    return [row[1:] for row in rows_of(name, Triple, *overrides)]


def positive_bags(name, *overrides):
    found = check(config_of(name, *overrides))
    return {row["relation"]: row["positive_bags"] for row in found["relations"]}


def pairs(rows):
    return [
        (r.text[r.head_start : r.head_end], r.relation, r.text[r.tail_start : r.tail_end])
        for r in rows
    ]


def test_neo4j():
    assert triples_of("neo4j-csv") == [("1", "CAPITAL", "2"), ("3", "CAPITAL", "4")]
    assert [(e.name, e.types) for e in rows_of("neo4j-csv", Entity)[:2]] == [
        ("Peru", ["Country"]),
        ("Lima", ["City", "Capital"]),
    ]


def test_hetionet():
    assert [relation for _, relation, _ in triples_of("hetionet")] == ["CtD", "CbG", "CpS"]
    assert rows_of("hetionet", Entity)[0].types == ["Compound"]
    warning, few_triples = check(config_of("hetionet"))["warnings"]
    assert "`linker.case: ignore` the sample has 3 positive bags, against 1" in warning
    assert check(config_of("hetionet", "linker.case=ignore"))["warnings"] == [few_triples]


def test_a_query_service_download():
    assert triples_of("wdqs-csv-default") == [("Q419", "P36", "Q2868"), ("Q20", "P36", "Q585")]
    entities = rows_of("wdqs-csv-default", Entity)
    assert [e.entity_id for e in entities] == ["Q419", "Q2868", "Q20", "Q585"]
    assert entities[1].aliases == ["City of Kings", "Ciudad de los Reyes"]


def test_iris_match_bare_ids():
    assert positive_bags("wdqs-iri-ids") == {"P36": 2}


def test_a_header_among_comments():
    assert triples_of("ctd-comment-header") == [
        ("C900001", "therapeutic", f"MESH:D00607{n}") for n in range(3, 10)
    ]


def test_a_list_of_pairs():
    with pytest.raises(UserError, match=r"spouses\.csv line 1: .*kb\.pair_relation"):
        triples_of("pair-list-csv")
    assert positive_bags("pair-list-csv", "kb.pair_relation=spouse") == {"spouse": 4}


def test_documents_by_position():
    with pytest.raises(UserError, match=r"corpus\.columns\.text .* position"):
        rows_of("deepdive-tsv", Document)
    documents = rows_of("deepdive-tsv", Document, "corpus.columns={id: 1, text: 2}")
    assert [(each.doc_id, clean(each.text)) for each in documents] == [
        ("a1", "Lima is the capital of Peru.\n\nOslo is the capital of Norway."),
        ("a2", "Zürich is in Switzerland."),
    ]


def test_scispacy():
    assert [row[1:6] for row in rows_of("scispacy-kb", Entity)] == [
        ("C1", "veltrazine", ["VZ-12"], "A drug.", ["T121"]),
        ("C2", "gout", ["podagra"], None, ["T047"]),
    ]


def test_stray_quotes():
    names = [entity.name for entity in rows_of("stray-quote", Entity)]
    assert names == ['"Heroes', "Paris", 'Single 12"', "France"]


def test_a_relation_named_like_a_heading():
    relations = read_relations(config_of("relation-named-property").kb)
    assert [each.name for each in relations] == ["capital", "borders", "property", "spouse"]


def test_a_relations_type_pairs_add_up():
    name = "deepke-relations-two-types"
    assert [row[1:5] for row in read_relations(config_of(name).kb)] == [
        ("director", "director", ["film"], ["person"]),
        ("director", "director", ["series"], ["person"]),
    ]
    assert positive_bags(name) == {"director": 2}


def test_an_ontology_as_turtle():
    assert triples_of("obo-turtle") == [
        (f"{OBO}EX_1", SUBCLASS, f"{OBO}EX_2"),
        (f"{OBO}EX_1", f"{OBO}RO_0001025", f"{OBO}EX_3"),
    ]
    *entities, skipped = rows_of("obo-turtle", Entity)
    assert [name for e in entities for name in filter(None, (e.name, *e.aliases))] == [
        "myocardial infarction",
        "heart attack",
        "vascular disease",
        "myocardium",
    ]
    assert skipped.reason.startswith("2 statements skipped: it describes a property")


def test_an_obo_file():
    assert triples_of("obo-flat") == [("EX:1", "is_a", "EX:2")]
    assert [row[1:4] for row in rows_of("obo-flat", Entity)] == [
        ("EX:1", "myocardial infarction", ["heart attack"]),
        ("EX:2", "vascular disease", []),
    ]


def test_variant_ids():
    ids = {entity.entity_id for entity in rows_of("pubtator-variants", Entity)}
    assert ids == {"MESH:D000001", "p|SUB|V|600|E", "p|SUB|G|12|D"}
    assert triples_of("pubtator-variants") == [("MESH:D000001", "inhibit", "p|SUB|V|600|E")]


def test_pubmed():
    assert [(each.doc_id, each.text) for each in rows_of("pubmed-xml", Document)] == [
        ("1", "Veltrazine and atrial fibrillation.\n\nVitamin D3 cured rickets."),
        ("2", "A trial.\n\nWe found that fluorovent shortens influenza."),
    ]


def test_wikiextractor_links():
    assert clean(rows_of("wikiextractor-links", Document)[0].text) == (
        "Lima is the capital of Peru.\nThe opera opened in 2008 near the city of kings."
    )
    assert positive_bags("wikiextractor-links") == {"capital": 1, "contains": 0}


def test_text_out_of_a_pdf():
    assert positive_bags("pdf-hyphens") == {"induces": 1, "treats": 2}
    assert "atrial fibrillation in nine" in clean(rows_of("pdf-hyphens", Document)[0].text)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("splitter", [3, 3, 1, 1, 1, 2, 2, 1, 1]), ("splitter-bio", [2, 1, 1, 2])],
)
def test_sentences_per_document(name, expected):
    texts = [[document.text] for document in rows_of(name, Document)]
    assert [sentence_openers(text, tokenise(text)).sum() for text in texts] == expected


def test_a_file_from_excel_on_windows():
    with pytest.raises(UserError, match=r"csv line 18: not UTF-8 text; set corpus\.encoding"):
        check(config_of("cp1252-csv"))
    documents = rows_of("cp1252-csv", Document, "corpus.encoding=cp1252")
    assert (len(documents), "It’s cold" in documents[-1].text) == (16, True)


def test_deepke_and_doccano():
    labelled = [
        ("Peru", "capital", "Lima"),
        ("Norway", "capital", "Oslo"),
        ("Zurich", "located_in", "Switzerland"),
    ]
    assert pairs(rows_of("doccano-relations", Instance)) == labelled
    assert pairs(rows_of("deepke-csv", Instance)) == [*labelled, ("Lima", None, "Oslo")]


def test_none_is_na():
    relations = [row.relation for row in rows_of("opennre-none-label", Instance)]
    assert relations == ["capital", "capital", "located_in", None, None, None, None]


def test_sentences_with_two_labels_are_named(capsys):
    found = check(config_of("none-and-two-labels-run"))
    assert "None" not in [row["relation"] for row in found["relations"]]
    assert len(found["two_labels"]) == 60
    show(found)
    printed = capsys.readouterr().out
    assert "capital (train.txt line 1), contains (train.txt line 2)" in printed
    assert "Warning: 60 sentences" in printed


def test_shifted_offsets():
    first, second, third = rows_of("opennre-shifted-offsets", Instance)
    assert first == Reject(1, 'the span "ru t" at [28, 32) differs from its name "Peru"')
    assert second == Reject(2, 'the span "N" at [0, 1) differs from its name "Norway"')
    assert pairs([third]) == [("Zurich", "located_in", "Switzerland")]


def test_chinese_as_character_tokens():
    found = pairs(rows_of("gate-drops-one-relation", Instance))
    assert found[0] == ("冯文川", "夫妻", "陈华云")
    facts = Counter(relation for _, relation, _ in set(found) if relation)
    assert facts == {"夫妻": 70, "师生": 70}
