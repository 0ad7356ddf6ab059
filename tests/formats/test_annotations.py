"""Labelled data: its labels, its spans, and the exports of annotation tools."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read

from relpipe.config import load_config
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Instance, Reject
from relpipe.formats.spans import checked_span, find_pair

TEXT = "Hello there.\r\nLima is in Peru, not Chile. Oslo is far."
SENTENCE = "Lima is in Peru, not Chile."
PLACES = {"a": (14, 18), "b": (25, 29), "c": (35, 40), "d": (42, 46)}
EXPECTED = [
    (SENTENCE, "Lima", "in", "Peru"),
    (SENTENCE, "Lima", None, "Chile"),
    (SENTENCE, "Peru", None, "Chile"),
    (SENTENCE, "Chile", None, "Lima"),
    (SENTENCE, "Chile", None, "Peru"),
]


def pairs(rows):
    return [
        (r.text, r.text[r.head_start : r.head_end], r.relation, r.text[r.tail_start : r.tail_end])
        for r in rows
    ]


def doccano(places, tail="b"):
    entities = [{"id": key, "start_offset": a, "end_offset": b} for key, (a, b) in places.items()]
    relations = [{"from_id": "a", "to_id": tail, "type": "in"}]
    return json.dumps({"text": TEXT, "entities": entities, "relations": relations})


def test_doccano_gives_a_row_for_each_relation_and_na_for_the_other_pairs(tmp_path):
    rows = read(tmp_path, doccano(PLACES), Instance)
    assert pairs(rows) == EXPECTED
    assert len({row.id for row in rows}) == len(rows)


def test_a_relation_across_sentences_takes_them_all(tmp_path):
    first, *_ = read(tmp_path, doccano(PLACES, "d"), Instance)
    assert pairs([first]) == [(f"{SENTENCE} Oslo is far.", "Lima", "in", "Oslo")]


def test_a_span_that_cuts_a_word_is_rejected(tmp_path):
    rows = read(tmp_path, doccano(PLACES | {"b": (26, 30)}), Instance)
    assert rows == [Reject(1, 'the span "eru," at [26, 30) cuts a word')]


def test_label_studio_gives_its_last_annotation_in_the_arrows_direction(tmp_path):
    result = [
        {"id": key, "type": "labels", "value": {"start": a, "end": b, "text": TEXT[a:b]}}
        for key, (a, b) in PLACES.items()
    ]
    result += [
        {"type": "relation", "from_id": "b", "to_id": "a", "direction": "left", "labels": ["in"]}
    ]
    annotations = [{"result": []}, {"result": result}, {"result": [], "was_cancelled": True}]
    tasks = [{"id": 1, "data": {"body": TEXT}, "annotations": annotations}]
    tasks += [{"id": 2, "data": {"body": "Not done."}, "annotations": []}]
    *rows, undone = read(tmp_path, json.dumps(tasks), Instance)
    assert (pairs(rows), undone.is_expected) == (EXPECTED, True)


@pytest.mark.parametrize("path", ["", "*.ann"])
def test_brat_reads_each_annotation_file_with_its_text(tmp_path, path):
    lines = [f"T{key}\tPlace {a} {b}\t{TEXT[a:b]}" for key, (a, b) in PLACES.items()]
    lines += ["R1\tin Arg1:Ta Arg2:Tb\t", "#1\tAnnotatorNotes Ta\tsure"]
    (tmp_path / "one.ann").write_text("\n".join(lines))
    (tmp_path / "one.txt").write_bytes(TEXT.encode())
    (tmp_path / "annotation.conf").write_text("[entities]")
    dataset = load_config({"dataset": {"train": str(tmp_path / path)}}).dataset
    (file,) = dataset_files(dataset, "train")
    assert pairs(read_file(file, Instance)) == EXPECTED

    (tmp_path / "one.txt").write_text("Oh. " + TEXT)
    assert dataset_files(dataset, "train")[0].stamp != file.stamp
    assert "differs from its name" in next(read_file(file, Instance)).reason


def test_further_labels_can_mean_na(tmp_path):
    content = "sentence,relation,head,tail\nA b.,Negative,A,b\nA b.,positive,A,b\n"
    rows = read(tmp_path, content, Instance, na_labels=["negative"])
    assert [(row.relation, row.label) for row in rows] == [(None, "Negative"), ("positive",) * 2]


@pytest.mark.parametrize(
    ("text", "span", "name"),
    [
        ("AT & T -LRB- US -RRB- won", (0, 21), "at&t (US)"),
        ("他在北京工作", (2, 4), None),
        ("서울은 크다", (0, 2), None),
        ("Lima's port", (0, 4), None),
    ],
)
def test_tokenising_and_scripts_without_spaces_reject_no_span(text, span, name):
    assert checked_span(text, *span, name) == span


def test_a_name_is_found_as_a_word_or_else_as_a_words_stem():
    assert find_pair("Limassol, Lima and its things", "lima", "thing") == ((10, 14), (23, 29))
    with pytest.raises(ValueError, match="image is not in the sentence"):
        find_pair("Lima's pilgrimage", "Lima", "image")


@given(st.lists(st.text("abÉ", min_size=2, max_size=5), min_size=2, max_size=5), st.data())
def test_a_word_is_a_good_span_and_a_part_of_one_is_not(words, data):
    at = data.draw(st.integers(0, len(words) - 1))
    text, start = " ".join(words), sum(len(word) + 1 for word in words[:at])
    end = start + len(words[at])
    assert checked_span(text, max(0, start - 1), end, words[at]) == (start, end)
    with pytest.raises(ValueError, match="cuts a word"):
        checked_span(text, start + 1, end)
