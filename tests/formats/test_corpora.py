import bz2
import gzip
import lzma

import pytest
from support import read

from relpipe.errors import UserError
from relpipe.formats import files
from relpipe.formats.records import Document, Reject

WIKI = '<doc id="7" url="u" title=""Weird" &amp; Al">\n"Weird" & Al\n\nA < b.\nMore.\n</doc>\n'


@pytest.mark.parametrize(
    ("name", "pack"),
    [("w", bytes), ("w.gz", gzip.compress), ("w.bz2", bz2.compress), ("w.XZ", lzma.compress)],
)
def test_a_doc_loses_its_title_line_and_keeps_its_text(tmp_path, name, pack):
    content = pack(("\ufeff" + WIKI.replace("\n", "\r\n")).encode())
    assert read(tmp_path, content, Document, name) == [
        Document(1, "7", '"Weird" & Al', "u", "A < b.\nMore.")
    ]


def test_an_unclosed_doc_is_rejected_and_the_next_is_read(tmp_path):
    first, second, third = read(tmp_path, '<doc id="1">\nlost\n' + WIKI + "stray\n", Document)
    assert first == Reject(1, "<doc> is never closed")
    assert second.doc_id == "7"
    assert third == Reject(9, "text outside any <doc>")


def test_bad_json_lines_are_rejected_by_line_and_cause(tmp_path):
    content = b'{"ID": 1, "Text": "a"}\n\n{"id": 2}\n{"id"\n{"text": "caf\xe9"}\n[]\n{"text": "b"}'
    first, *rejects, last = read(tmp_path, content, Document)
    assert (first.doc_id, first.text, last.doc_id) == ("1", "a", "input:7")
    assert [(line, reason[:14]) for line, reason in rejects] == [
        (3, 'no "text" fiel'),
        (4, "not valid JSON"),
        (5, "not UTF-8 text"),
        (6, "expected a JSO"),
    ]


def test_a_text_file_is_one_document_with_wrapped_lines_joined(tmp_path):
    wrapped = "This long line was wrapped by an editor just before New"
    (document,) = read(tmp_path, f"Heading\n{wrapped}\nYork came up.\n", Document, "a.txt")
    assert (document.doc_id, document.text) == ("a.txt", f"Heading\n{wrapped} York came up.")


def test_a_cut_off_archive_is_an_error_and_not_a_shorter_corpus(tmp_path):
    with pytest.raises(UserError, match=r"w\.gz: cannot be read"):
        read(tmp_path, gzip.compress(WIKI.encode() * 5000)[:-30], Document, "w.gz")


def test_a_gzip_bomb_is_refused_at_the_record_limit(tmp_path):
    bomb = gzip.compress(b"a" * (1 << 20)) * 2000
    with pytest.raises(UserError, match="line 1: over 20,000,000 characters"):
        read(tmp_path, bomb, Document, "bomb.gz")


def test_folders_and_globs_skip_hidden_files_and_name_files_apart(tmp_path):
    for name in ("c/a/1.txt", "c/b/1.txt", "c/.hidden", "c/_SUCCESS"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert [f.name for f in files.find_files([f"{tmp_path}/c"], "k")] == ["c/a/1.txt", "c/b/1.txt"]
    assert [f.name for f in files.find_files([f"{tmp_path}/c/*/1.txt"], "k")] == [
        "a/1.txt",
        "b/1.txt",
    ]
    with pytest.raises(UserError, match=r"k: no file at .*missing"):
        files.find_files([f"{tmp_path}/missing"], "k")
