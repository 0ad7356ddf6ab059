import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import read

from relpipe.errors import UserError
from relpipe.formats.records import Entity, Reject, Triple


@pytest.mark.parametrize(
    "content",
    [
        "a\tr\tb\nNA\tr\tnull\n",
        "a r b\nNA r null",
        '"head"\t"relation"\t"tail"\n"a"\t"r"\t"b"\n"NA"\t"r"\t"null"',
        '\ufeffHead;Relation;Tail\r\n"a";"r";"b"\r\n;;\r\nNA; r ;null;\r\n',
        "My triples\n\nobject,subject,notes,predicate\nb,a,,r\nnull,NA,x,r\n",
    ],
)
def test_triples_read_the_same_however_they_were_saved(tmp_path, content):
    assert [row[1:] for row in read(tmp_path, content, Triple)] == [
        ("a", "r", "b"),
        ("NA", "r", "null"),
    ]


def test_a_short_row_is_rejected_with_what_was_expected(tmp_path):
    rows = read(tmp_path, "a\tr\tb\nc\tr\n\tr\td\n", Triple)
    assert rows[1:] == [
        Reject(2, "expected 3 columns (head, relation, tail), found 2"),
        Reject(3, "head is empty"),
    ]


CELL = st.text('ab ,;"é|', min_size=1, max_size=6).filter(
    lambda cell: cell == cell.strip() and cell.strip(' ,;"|')
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_reads_back(tmp_path, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("head", "relation", "tail"), *rows])
    assert [row[1:] for row in read(tmp_path, text.getvalue(), Triple)] == rows


@pytest.mark.parametrize(
    "content",
    [
        'Q1\t"Weird Al" Yankovic\tAl|Yankovic, Al\n',
        'id,label,aliases\nQ1,"""Weird Al"" Yankovic","Al | Yankovic, Al"\n',
        '{\n"Q1": {"label": "\\"Weird Al\\" Yankovic", "alternatives": ["Al", "Yankovic, Al"]}}',
        '{"id": "Q1", "name": "\\"Weird Al\\" Yankovic", "aliases": ["Al", "Yankovic, Al"]}\n',
    ],
)
def test_entities_read_the_same_in_every_format(tmp_path, content):
    (entity,) = read(tmp_path, content, Entity)
    assert entity[1:] == ("Q1", '"Weird Al" Yankovic', ["Al", "Yankovic, Al"], None, [], None)


def test_a_broken_json_map_is_an_error(tmp_path):
    with pytest.raises(UserError, match="not valid UTF-8 JSON after record 1"):
        read(tmp_path, '{"Q1": {"label": "a"}, "Q2": ', Entity)


def test_both_spellings_of_a_freebase_id_or_an_accent_are_one_entity(tmp_path):
    (triple,) = read(tmp_path, "m.0abc\tr\te\u0301\n", Triple)
    assert (triple.head_id, triple.tail_id) == ("/m/0abc", "é")


TURTLE = """@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
wd:Q1 rdfs:label "Vienna"@en, "Wien"@de ; wdt:P31 wd:Q515 ; wdt:P1082 1900000 ;
  p:P17 <http://www.wikidata.org/entity/statement/x> ; wdt:P17 wd:Q40, [] .
"""


def test_turtle_gives_claims_between_items_and_labels_in_one_language(tmp_path):
    assert [row[1:] for row in read(tmp_path, TURTLE, Triple)] == [
        ("Q1", "P31", "Q515"),
        ("Q1", "P17", "Q40"),
    ]
    assert [(e.name, e.types) for e in read(tmp_path, TURTLE, Entity, language="de")] == [
        ("Wien", ()),
        (None, ["Q515"]),
    ]
    with pytest.raises(UserError, match="line 7: not Turtle"):
        read(tmp_path, TURTLE + "wd:Q1 oops .", Triple)


def test_a_bad_n_triples_line_spoils_only_itself(tmp_path):
    bad, good = read(tmp_path, "<a:s> <a:p> oops .\n<a:s> <a:p> <a:o> .\n", Triple, "kb.nt")
    assert (bad.line, good) == (1, (2, "a:s", "a:p", "a:o"))


def test_wikidata_skips_deprecated_and_valueless_claims(tmp_path):
    def claim(number, rank="normal", kind="value"):
        value = {"datavalue": {"value": {"entity-type": "item", "numeric-id": number}}}
        return {"rank": rank, "mainsnak": {"snaktype": kind} | (value if kind == "value" else {})}

    claims = {
        "P1": [
            claim(2),
            claim(3, "deprecated"),
            claim(4, kind="novalue"),
            claim(5, kind="somevalue"),
        ]
    }
    item = {
        "type": "item",
        "id": "Q1",
        "labels": {"fr": {"value": "Un"}},
        "aliases": [],
        "claims": claims,
    }
    dump = f"[\n{json.dumps(item)}\n]"
    assert read(tmp_path, dump, Triple) == [(1, "Q1", "P1", "Q2")]
    assert read(tmp_path, dump, Entity, language="fr")[0].name == "Un"
    assert read(tmp_path, dump, Entity) == [Reject(1, "Q1 has no label in en", is_expected=True)]
