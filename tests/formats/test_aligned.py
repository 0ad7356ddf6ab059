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
    assert read(tmp_path, json.dumps(ROW), Instance) == [expected]


@pytest.mark.parametrize("position", [[5, 7], [3, 3], [-1, 2], [1], "1-3", None])
def test_a_position_outside_the_sentence_is_rejected(tmp_path, position):
    (row,) = read(tmp_path, json.dumps(ROW | {"t": {"pos": position}}), Instance)
    assert row == Reject(1, '"t" needs a "pos" of [start, end) inside the sentence')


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
