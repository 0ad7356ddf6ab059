import json

import pytest
from support import read

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Instance, Reject
from relpipe.formats.word_vectors import read_vectors

ROW = {
    "token": ["😀", "New", "York", "is", "in", "America"],
    "h": {"id": "ny", "pos": [1, 3]},
    "t": {"name": "America", "pos": [5, 6]},
    "relation": "NA",
}


def test_token_positions_become_code_points(tmp_path):
    expected = Instance(1, "😀 New York is in America", "ny", 2, 10, "America", 17, 24, None)
    assert read(tmp_path, json.dumps(ROW), Instance) == [expected._replace(label="NA")]


@pytest.mark.parametrize("position", [[5, 7], [3, 3], [-1, 2], [1], "1-3", None])
def test_a_position_outside_the_sentence_is_rejected(tmp_path, position):
    (row,) = read(tmp_path, json.dumps(ROW | {"t": {"pos": position}}), Instance)
    assert isinstance(row, Reject)
    assert "pos" in row.reason


TOKENS = ["Ann", "Lee", "left", "Leeds", "and", "Lee"]
TEXT = " ".join(TOKENS)


@pytest.mark.parametrize(
    "content",
    [
        {
            "token": TOKENS,
            "h": {"name": "AnnLee", "pos": [0, 1]},
            "t": {"name": "Lee", "pos": [5, 5]},
            "relation": "r",
        },
        {"text": TEXT, "h": {"pos": [0, 7]}, "t": {"pos": [23, 26]}, "relation": "r"},
        [{"sentence": TEXT, "head": {"word": "Ann Lee"}, "tail": {"word": "Lee"}, "relation": "r"}],
        [
            {
                "id": "x",
                "token": TOKENS,
                "subj_start": 0,
                "subj_end": 1,
                "obj_start": 5,
                "obj_end": 5,
                "relation": "r",
            }
        ],
        {"r": [{"tokens": TOKENS, "h": ["ann lee", "Q1", [[0, 1]]], "t": ["lee", "Q2", [[5]]]}]},
        "m.01 m.02 Ann_Lee Lee r Ann_Lee left Leeds and Lee ###END###",
    ],
    ids=["inclusive ends", "text offsets", "legacy", "tacred", "fewrel", "nyt"],
)
def test_every_aligned_format_finds_the_same_spans(tmp_path, content):
    (row,) = read(tmp_path, content if isinstance(content, str) else json.dumps(content), Instance)
    assert (row.text, row.relation) == (TEXT, "r")
    assert (row.head_start, row.head_end, row.tail_start, row.tail_end) == (0, 7, 23, 26)


def vectors(tmp_path, content):
    (tmp_path / "v").write_text(content)
    return {word: vector.tolist() for word, vector in read_vectors(File(str(tmp_path / "v"), "v"))}


@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_vectors_read_with_or_without_a_count_header(tmp_path, header):
    assert vectors(tmp_path, header + "a 1 0.5 \n. . . -1 2\n") == {"a": [1, 0.5], ". . .": [-1, 2]}


@pytest.mark.parametrize("line", ["b 1", "b 1 2 3", "b 1 x", "b 1 nan"])
def test_a_bad_vector_names_its_line(tmp_path, line):
    with pytest.raises(UserError, match="line 2: expected a word and 2 numbers"):
        vectors(tmp_path, f"a 1 2\n{line}\n")
