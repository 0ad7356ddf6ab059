"""A file's format comes from its suffix or its start, and is never a guess."""

import pytest
from support import read

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Triple


@pytest.mark.parametrize(
    ("name", "content", "record"),
    [
        ("paper.pdf", "%PDF-1.7\nLima is in Peru.", Document),
        ("notes", "Lima is in Peru.", Document),
        ("train.txt", "the cat sat on the mat and the cat sat on\n", Instance),
        ("onto.owl", "Prefix(:=<http://x/>)\nOntology(<http://x/>)", Triple),
    ],
)
def test_an_unknown_file_stops_the_run_with_the_choices(tmp_path, name, content, record):
    with pytest.raises(UserError, match=rf"{name}: .* set corpus\.format to one of .*delimited"):
        read(tmp_path, content, record, name, section="corpus")


def test_a_named_format_is_taken(tmp_path):
    (tmp_path / "notes").write_text("Lima is in Peru.")
    (document,) = read_file(File(str(tmp_path / "notes"), "notes"), Document, "text")
    assert document.text == "Lima is in Peru."


@pytest.mark.parametrize(
    ("name", "content", "root"),
    [
        ("a.xml", '<?xml version="1.0"?>\n<!-- a -->\n<collection><text>A</text>', "collection"),
        ("a.txt", '<mediawiki xml:lang="en">\n<page>A</page></mediawiki>', "mediawiki"),
        ("a.owl", '<?xml version="1.0"?>\n<Ontology xmlns="x"></Ontology>', "Ontology"),
    ],
)
@pytest.mark.parametrize("record", [Document, Triple])
def test_other_xml_is_refused_by_name(tmp_path, name, content, root, record):
    with pytest.raises(UserError, match=f"XML with the root <{root}> cannot be read"):
        read(tmp_path, content, record, name)


def test_what_only_starts_like_markup_or_json_is_not_taken_for_it(tmp_path):
    assert read(tmp_path, "<Lima>\t<isIn>\t<Peru>\n", Triple)[0].relation == "<isIn>"
    assert read(tmp_path, "<p>Logo</p>\n\n# Lima", Document, "a.md")[0].doc_id == "a.md"
    assert read(tmp_path, '{"id": 7, "text": "A"}', Document, "a.html.jsonl")[0].doc_id == "7"
    assert read(tmp_path, "[[Lima]] is a city.", Document, "a.txt")[0].doc_id == "a.txt"


def test_an_error_names_the_format_and_the_key_that_changes_it(tmp_path):
    with pytest.raises(UserError, match=r"a\.ttl line 1: .*read as turtle; kb\.format names"):
        read(tmp_path, "a b c", Triple, "a.ttl", section="kb.triples")


def test_json_lines_with_other_keys_name_the_setting(tmp_path):
    content = '{"cui": "C1", "term": "gout"}\n{"cui": "C2", "term": "pain"}\n'
    first, _ = read(tmp_path, content, Entity, section="kb.entities")
    assert "no column id among cui, term; set kb.columns.id" in first.reason
    assert read(tmp_path, content, Entity, columns={"id": "cui", "name": "term"})[1].name == "pain"
