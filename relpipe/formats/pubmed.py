"""PubMed's XML, as its baseline files and E-utilities give it: a document for each citation."""

import io
from collections.abc import Iterator
from typing import Any

from lxml import etree

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Document, Reject
from relpipe.formats.streams import open_content


def read_documents(file: File) -> Iterator[Document | Reject]:
    with open_content(file) as content:
        content.start_record()
        citations = etree.iterparse(
            io.BufferedReader(content),
            tag=("PubmedArticle", "PubmedBookArticle", "DeleteCitation"),
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
        )
        try:
            for _, citation in citations:
                yield _document(citation)
                content.start_record()
                citation.clear()
                while citation.getprevious() is not None and citation.getparent() is not None:
                    del citation.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(f"{file.uri} line {error.lineno}: not valid XML: {error.msg}") from None


def _document(citation: Any) -> Document | Reject:
    line = citation.sourceline
    if citation.tag == "DeleteCitation":
        return Reject(line, "a list of deleted citations, which is not applied", is_expected=True)
    pmid = (citation.findtext("*/PMID") or "").strip()
    if not pmid:
        return Reject(line, "the citation has no PMID")
    title = " ".join(map(_text, citation.iterfind(".//ArticleTitle")))
    abstract = map(_text, citation.iterfind(".//Abstract/AbstractText"))
    url = f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/"
    return Document(line, pmid, title or None, url, "\n\n".join(filter(None, (title, *abstract))))


def _text(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())
