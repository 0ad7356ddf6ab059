"""RDF, OBO and Wikidata."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import read

from relpipe.errors import UserError
from relpipe.formats import rdf
from relpipe.formats.ids import canonical_id
from relpipe.formats.records import Entity, Reject, Triple

PREFIXES = """@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> . @prefix p: <http://www.wikidata.org/prop/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix : <x:> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix schema: <https://schema.org/> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""
VIENNA = (
    PREFIXES
    + """wd:Q1 rdfs:label "Vienna"@en, "Wien"@de ; wdt:P31 wd:Q515 ; wdt:P1082 1900000, 2000000 ;
  p:P17 <http://www.wikidata.org/entity/statement/x> ; wdt:P17 wd:Q40, [] ; owl:sameAs wd:Q2 ;
  wdt:P112 <http://www.wikidata.org/.well-known/genid/1f> .
wd:P17 rdfs:label "Land"@de ; wdt:P31 wd:Q3 .
"""
)


def split(rows):
    """The records without their lines, and the reasons of the rest."""
    reasons = [row.reason for row in rows if isinstance(row, Reject)]
    return [row[1:] for row in rows if not isinstance(row, Reject)], reasons


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<http://www.wikidata.org/entity/Q42>", "Q42"),
        ("https://www.wikidata.org/wiki/Q42", "Q42"),
        ("wdt:P31", "P31"),
        ("http://rdf.freebase.com/ns/m.0abc", "/m/0abc"),
        ("ns:m.0abc", "/m/0abc"),
        ("<http://example.org/a>", "http://example.org/a"),
        ("<Lima>", "<Lima>"),
        ("MESH:D1", "MESH:D1"),
    ],
)
def test_an_id_has_one_spelling(written, expected):
    assert canonical_id(written) == canonical_id(expected) == expected


def test_only_statements_between_entities_are_facts_and_the_rest_are_counted(tmp_path):
    facts, reasons = split(read(tmp_path, VIENNA, Triple))
    assert facts == [("Q1", "P31", "Q515"), ("Q1", "P17", "Q40")]
    assert reasons == [
        "2 statements skipped: the value is a literal, such as a date",
        "1 statement skipped: it is part of the file's own structure",
        "1 statement skipped: its subject or value has no id",
        "1 statement skipped: it says that two ids are the same entity",
        "1 statement skipped: the value is unknown",
        "1 statement skipped: it describes a property or the ontology, not an entity",
    ]


def test_labels_are_taken_in_one_language(tmp_path):
    entities, _ = split(read(tmp_path, VIENNA, Entity, language="de"))
    assert [(each[1], each[4]) for each in entities] == [("Wien", ()), (None, ["Q515"])]


def test_bad_turtle_names_its_line(tmp_path):
    with pytest.raises(UserError, match="line 10: not Turtle"):
        read(tmp_path, VIENNA + "wd:Q1 oops .", Triple)


def test_regional_hidden_and_schema_org_names_count(tmp_path):
    content = PREFIXES + (
        ':a skos:prefLabel "Colour"@en-GB, "Couleur"@fr, "Hiw"@enm ;'
        ' skos:hiddenLabel "Colr"@en-US .'
        ':b schema:name "Tint" ; schema:alternateName "Tönung" .'
        ':c rdfs:label "obsolete hue" ; owl:deprecated true .'
    )
    entities, reasons = split(read(tmp_path, content, Entity))
    assert [each[1] or each[2][0] for each in entities] == ["Colour", "Colr", "Tint", "Tönung"]
    assert reasons[0].startswith("2 statements skipped: its language is not en")


OWL, RDFS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2000/01/rdf-schema#"
STATEMENTS = [
    f"<x:a> <{RDFS}subClassOf> _:r .",
    f"_:r <{OWL}onProperty> <x:in> .",
    f"_:r <{OWL}someValuesFrom> <x:b> .",
    f'<x:a> <{RDFS}label> "A" .',
    f'<x:in> <{RDFS}label> "located in" .',
    f"<x:in> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{OWL}ObjectProperty> .",
    f"<x:in> <{RDFS}domain> <x:a> .",
]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.permutations(STATEMENTS))
def test_the_order_of_statements_does_not_matter(tmp_path, statements):
    content = "\n".join(statements)
    assert split(read(tmp_path, content, Triple))[0] == [("x:a", "x:in", "x:b")]
    assert [each[1] for each in split(read(tmp_path, content, Entity))[0]] == ["A"]


def test_no_statement_is_lost_between_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(rdf, "WINDOW", 7)
    lines = [f"<x:{n}> <x:p> <x:o> ." for n in range(490)]
    lines[300] = "<x:s> <x:p> oops ."
    rows = read(tmp_path, "# comment\n\n" + "\n".join(lines), Triple, "kb.nt")
    assert sorted(row.line for row in rows) == list(range(3, 493))
    assert [row.line for row in rows if isinstance(row, Reject)] == [303]


def owl(declarations):
    return f"""<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [ {declarations} ]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="{OWL}"
    xmlns:rdfs="{RDFS}" xmlns:o="http://www.geneontology.org/formats/oboInOwl#">
  <owl:Class rdf:about="&x;a"><rdfs:label>Café</rdfs:label><o:hasExactSynonym>B</o:hasExactSynonym>
    <rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:resource="&x;in"/>
      <owl:someValuesFrom rdf:resource="&x;b"/></owl:Restriction></rdfs:subClassOf>
  </owl:Class>
</rdf:RDF>"""


def test_an_owl_file_is_read_with_its_abbreviations(tmp_path):
    content = owl('<!ENTITY x "http://x/">')
    assert split(read(tmp_path, content, Triple, "a.owl")) == (
        [("http://x/a", "http://x/in", "http://x/b")],
        [],
    )
    entities, _ = split(read(tmp_path, content, Entity, "a.owl"))
    assert [each[1:3] for each in entities] == [("Café", ()), (None, ["B"])]


@pytest.mark.parametrize(
    "declarations", ['<!ENTITY y "a"> <!ENTITY x "&y;&y;">', '<!ENTITY x SYSTEM "secret.txt">']
)
def test_nested_and_external_xml_entities_are_refused(tmp_path, declarations):
    with pytest.raises(UserError, match="nested, external"):
        read(tmp_path, owl(declarations), Triple, "a.owl")


OBO = r"""format-version: 1.4
[Term]
name: 5\'-end {of} it! ! a comment
id: EX:1
namespace: process
def: "A \"thing\"." [PMID:1]
synonym: "same" EXACT []
synonym: "wider" BROAD []
is_a: EX:2 {source="x"} ! parent
relationship: part_of EX:3 ! whole
[Term]
id: EX:4
name: obsolete thing
is_obsolete: true

[Term]
name: no id

[Typedef]
id: part_of
name: part of
"""


def test_an_obo_file_gives_its_live_terms(tmp_path):
    facts, _ = split(read(tmp_path, OBO, Triple))
    assert facts == [("EX:1", "is_a", "EX:2"), ("EX:1", "part_of", "EX:3")]
    entities, reasons = split(read(tmp_path, OBO, Entity))
    assert entities == [("EX:1", "5'-end {of} it!", ["same"], 'A "thing".', ["process"], None)]
    assert [reason[:32] for reason in reasons] == [
        "the term has no id",
        "1 statement skipped: a broad syn",
        "3 statements skipped: its subjec",
        "2 statements skipped: it describ",
    ]


def claim(number, rank="normal", kind="value"):
    value = {"datavalue": {"value": {"entity-type": "item", "numeric-id": number}}}
    return {"rank": rank, "mainsnak": {"snaktype": kind} | (value if kind == "value" else {})}


ITEM = {
    "type": "item",
    "id": "Q1",
    "labels": {"fr-ca": {"value": "Une"}, "fr": {"value": "Un"}},
    "aliases": [],
    "claims": {
        "P1": [claim(2), claim(3, "deprecated"), claim(4, kind="novalue")],
        "P31": [claim(5), claim(6, "preferred")],
        "P2": [claim(7), claim(8, "preferred", "somevalue")],
    },
}


@pytest.mark.parametrize(
    "shape",
    ["[\nITEM\n]", "[\nITEM,\n", "ITEM,\n", "ITEM\n]\n", "[ITEM]", '{"entities":{"Q1":ITEM}}'],
)
def test_wikidata_gives_its_best_ranked_claims_however_it_was_cut(tmp_path, shape):
    dump = shape.replace("ITEM", json.dumps(ITEM))
    assert split(read(tmp_path, dump, Triple))[0] == [("Q1", "P1", "Q2"), ("Q1", "P31", "Q6")]
    assert split(read(tmp_path, dump, Entity, language="fr"))[0] == [
        ("Q1", "Un", ["Une"], None, ["Q6"], None)
    ]
    assert split(read(tmp_path, dump, Entity)) == ([], ["Q1 has no label in en"])
