import pytest
from support import read

from relpipe.errors import UserError
from relpipe.formats.records import Document

PAGE = """<!DOCTYPE html><html><head><title>Two  cities</title><meta charset="latin1">
<style>p { Lima: Peru }</style><script>var s = "<p>Oslo, Norway</p>";</script></head>
<body><header><a href="/">Chile</a></header><nav><ul><li>Peru<li>Lima</ul></nav>
<div class="sidebar">Bern</div><!-- Rome --><article><header><h1>Z&uuml;rich</h1></header>
<p title="Oslo">Li<b>ma</b><sup class="reference">[1]</sup> is the
   capital of <a href="/Norway">Perú</a>.<p>A &lt; b.<br>End.
<table><tr><td>Quito<td>Ecuador</table><p hidden>Riga</p></article><footer>Kyiv</footer>"""


@pytest.mark.parametrize("name", ["page.html", "page"])
def test_a_page_gives_its_prose_without_scripts_or_menus(tmp_path, name):
    text = "Zürich\n\nLima is the capital of Perú.\n\nA < b.\nEnd.\n\nQuito\n\nEcuador"
    assert read(tmp_path, PAGE, Document, name) == [Document(1, name, "Two cities", None, text)]


def test_a_page_with_a_main_element_gives_only_that(tmp_path):
    content = "<div>Cookies</div><main><p>Lima.</p></main><p>Imprint</p>"
    assert read(tmp_path, content, Document, "a.htm")[0].text == "Lima."


def test_deep_nesting_loses_no_text(tmp_path):
    content = "<div>" * 50_000 + "Lima." + "</div>" * 50_000 + "Oslo."
    assert read(tmp_path, content, Document, "a.html")[0].text == "Lima.\n\nOslo."


def pubmed(title, declarations=""):
    return (
        f'<?xml version="1.0"?><!DOCTYPE PubmedArticleSet SYSTEM "absent.dtd" [{declarations}]>\n'
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>"
        f"<ArticleTitle>{title}</ArticleTitle></Article><CommentsCorrections><PMID>8</PMID>"
        "</CommentsCorrections></MedlineCitation></PubmedArticle>\n</PubmedArticleSet>"
    )


def test_pubmed_expands_no_entity_and_opens_no_other_file(tmp_path):
    (tmp_path / "secret").write_text("hidden")
    declarations = f'<!ENTITY a "grown"><!ENTITY b SYSTEM "{tmp_path}/secret">'
    (document,) = read(tmp_path, pubmed("&a; &b; &amp;", declarations), Document)
    assert (document.doc_id, document.text) == ("7", "&a; &b; &")


def test_a_cut_off_pubmed_file_is_an_error(tmp_path):
    with pytest.raises(UserError, match="line 3: not valid XML"):
        read(tmp_path, pubmed("A")[:-5], Document)
