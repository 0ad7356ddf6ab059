import csv
import io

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
    with pytest.raises(UserError, match="not valid JSON after record 1"):
        read(tmp_path, '{"Q1": {"label": "a"}, "Q2": ', Entity)


def test_both_spellings_of_a_freebase_id_or_an_accent_are_one_entity(tmp_path):
    (triple,) = read(tmp_path, "m.0abc\tr\te\u0301\n", Triple)
    assert (triple.head_id, triple.tail_id) == ("/m/0abc", "é")
