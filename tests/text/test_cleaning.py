import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relpipe.text.cleaning import clean

LONG = "Each long line was wrapped by an editor just before New"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Heading\r\n{LONG}\r\n  York came up.\nNext.", f"Heading\n{LONG} York came up.\nNext."),
        (f"{LONG}\n{LONG}\nYork.", f"{LONG} {LONG} York."),
        ("atrial fibril-\nlation", "atrial fibrillation"),
        ("cocaine-\ninduced Coca-\nCola 5-\nFU", "cocaine-induced Coca-Cola 5-FU"),
        ("a co-\nop is a co-op, pre-\nand post-war", "a co-op is a co-op, pre- and post-war"),
        ("rick\xadets, rick\xad\nets, inﬂuenza, oﬃce", "rickets, rickets, influenza, office"),
        ("Peru.\\n\\nOslo", "Peru.\n\nOslo"),
        ("AT&amp;T in Zu\u0308rich", "AT&T in Zürich"),
        ("<p>Li<b>ma</b>\nis big.</p><script>Oslo</script><nav>Peru</nav>", "Lima is big."),
        ("x<y and z>w<br>Next\nline", "x<y and z>w\nNext\nline"),
        ('&lt;a href="A%20&amp;amp;B"&gt;Lima&lt;/a&gt; &lt; Oslo', "Lima < Oslo"),
    ],
)
def test_markup_and_typesetting_are_undone(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG}\n{LONG}\n{LONG}",
        f"{LONG}\nThe heading is above.",
        f"{LONG}\n- York is an item.",
        f"{LONG}\n{LONG * 3} is a paragraph.",
        "List<String> if a < b > c, and <script> is a tag",
        "C:\\new and $\\nu$, x² ½",
    ],
)
def test_lists_headings_and_formulas_stay(text):
    assert clean(text) == text


@given(st.lists(st.sampled_from(["Lima", "is", "big.", "Peru,", "of", "far"]), max_size=80))
def test_unwrapping_changes_only_spaces(words):
    lines = [" ".join(words[at : at + 13]) for at in range(0, len(words), 13)]
    assert clean("\n".join(lines)).split() == words


@pytest.mark.parametrize("piece", ["<a ", "&lt;a ", "a-\n", "a", " ", "<p>", "<!--", LONG + "\n"])
def test_time_grows_no_faster_than_the_text(piece):
    started = time.process_time()
    clean("<br>&lt;br&gt;a-\nb" + piece * (200_000 // len(piece)))
    assert time.process_time() - started < 3
