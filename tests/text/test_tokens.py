import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from relpipe.text import hash_table
from relpipe.text.tokens import tokenise, word_hashes


@given(st.lists(st.text("aZé9 .-\n\u00a0😀北", max_size=20), max_size=4))
def test_tokens_are_what_a_regular_expression_finds(texts):
    tokens, joined = tokenise(texts), "".join(texts)
    found = [joined[start:end] for start, end in zip(tokens.start, tokens.end, strict=True)]
    for text, first, stop in zip(texts, tokens.offsets, tokens.offsets[1:], strict=False):
        assert found[first:stop] == re.findall(r"[aZé9]+|\S", text)


def test_folding_ignores_case_and_the_style_of_quotes():
    lower, upper, other, curly, straight, two = word_hashes(
        ["école", "ÉCOLE", "ecole", "’", "'", "a b"]
    )
    assert lower == upper != other
    assert curly == straight
    assert two == 0


def test_hashes_never_change_since_saved_models_hold_them():
    assert word_hashes(["a"]).view(np.uint64)[0] == 0xAF63DC4C8601EC8C  # FNV-1a's published value


@given(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=40), st.integers(-(2**63), 2**63 - 1))
def test_the_hash_table_finds_first_positions(keys, other):
    slots = hash_table.build(np.array(keys, np.int64))
    found = hash_table.find_all(slots, np.array([*keys, other], np.int64))
    assert found.tolist() == [keys.index(key) if key in keys else -1 for key in [*keys, other]]
