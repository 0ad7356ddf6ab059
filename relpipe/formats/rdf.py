"""N-Triples and Turtle, as DBpedia, Freebase and Wikidata publish them.

A statement between two resources is a triple. Labels, descriptions and types describe entities.
"""

import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyoxigraph as ox

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.records import Entity, Reject, Triple
from relpipe.formats.streams import open_content, read_lines
from relpipe.formats.tabular import page_title

_WIKIDATA = re.compile(r"http://www\.wikidata\.org/(?:entity|prop/direct)/([PQ]\d+)")
_FREEBASE = "http://rdf.freebase.com/ns/"
_DBPEDIA = "http://dbpedia.org/resource/"
# Wikidata's dump also spells out each claim, its sources and the site links.
_BOOKKEEPING = re.compile(
    r"http://(www\.wikidata\.org/prop/(?!direct/P)|wikiba\.se/|www\.w3\.org/ns/prov#"
    r"|schema\.org/(about|isPartOf)$)"
)
_RDFS, _SKOS = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2004/02/skos/core#"
_RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_TYPE = {_RDF_TYPE, "P31", "/type/object/type"}
_NAME = {f"{_RDFS}label", f"{_SKOS}prefLabel", "http://schema.org/name", "/type/object/name"}
_ALIAS = {f"{_SKOS}altLabel", "http://xmlns.com/foaf/0.1/name", "/common/topic/alias"}
_DESCRIPTION = {f"{_RDFS}comment", "http://schema.org/description", "/common/topic/description"}


class Statement(NamedTuple):
    line: int
    subject: Any
    predicate: str
    object: Any


def n_triples(file: File) -> Iterator[Statement | Reject]:
    """Line by line, so that one bad statement spoils only itself."""
    for line in read_lines(file):
        if isinstance(line, Reject):
            yield line
            continue
        try:
            quads = list(ox.parse(line.text, ox.RdfFormat.N_TRIPLES))
        except SyntaxError as error:
            yield Reject(line.number, f"not N-Triples: {_cause(error)}")
        else:
            yield from (
                Statement(line.number, q.subject, q.predicate.value, q.object) for q in quads
            )


def turtle(file: File) -> Iterator[Statement]:
    with open_content(file) as content:
        content.record_start = 0
        try:
            quads = ox.parse(io.BufferedReader(content), ox.RdfFormat.TURTLE, base_iri="file:///")
            for place, quad in enumerate(quads, 1):
                content.record_start = content.position
                yield Statement(place, quad.subject, quad.predicate.value, quad.object)
        except SyntaxError as error:
            raise UserError(
                f"{file.uri} line {error.lineno}: not Turtle: {_cause(error)}"
            ) from None
        except MemoryError as error:  # The parser has its own limit on one token.
            raise UserError(f"{file.uri}: not read as Turtle: {error}") from None


def triples(statements: Iterator[Statement | Reject], file: File) -> Iterator[Triple | Reject]:
    """Literals, blank nodes, classes and bookkeeping make no triple, and are passed over."""
    for found in statements:
        if isinstance(found, Reject):
            yield found
        elif (
            isinstance(found.subject, ox.NamedNode)
            and isinstance(found.object, ox.NamedNode)
            and found.predicate != _RDF_TYPE
            and not _BOOKKEEPING.match(found.predicate)
            and not _BOOKKEEPING.match(found.subject.value)
        ):
            yield Triple(
                found.line,
                *map(short_id, (found.subject.value, found.predicate, found.object.value)),
            )


def entities(statements: Iterator[Statement | Reject], file: File) -> Iterator[Entity | Reject]:
    for found in statements:
        if isinstance(found, Reject):
            yield found
        elif isinstance(found.subject, ox.NamedNode) and (
            entity := _described(found, file.language)
        ):
            yield entity


def short_id(iri: str) -> str:
    """Wikidata's and Freebase's ids as their other files spell them: Q42, /m/0282x."""
    if iri.startswith(_FREEBASE):
        return "/" + iri.removeprefix(_FREEBASE).replace(".", "/")
    wikidata = _WIKIDATA.fullmatch(iri)
    return wikidata[1] if wikidata else iri


def _described(found: Statement, language: str) -> Entity | None:
    subject, predicate, value = found.subject.value, short_id(found.predicate), found.object
    entity = Entity(found.line, short_id(subject))
    if (
        subject.startswith(f"https://{language}.wikipedia.org/")
        and predicate == "http://schema.org/about"
    ):
        return Entity(found.line, short_id(value.value), page=page_title(subject))
    if re.match(
        r"https://[\w.-]+\.wik\w+\.org/wiki/", subject
    ):  # a site link, which has a name too
        return None
    if isinstance(value, ox.NamedNode):
        is_type = predicate in _TYPE and not _BOOKKEEPING.match(value.value)
        return entity._replace(types=[short_id(value.value)]) if is_type else None
    if not isinstance(value, ox.Literal) or value.language not in (None, "mul", language.lower()):
        return None
    if predicate in _NAME and subject.startswith(_DBPEDIA):  # Its labels are page titles.
        return entity._replace(name=re.sub(r" \(.*\)$", "", value.value), page=value.value)
    if predicate in _NAME:
        return entity._replace(name=value.value)
    if predicate in _ALIAS:
        return entity._replace(aliases=[value.value])
    return entity._replace(description=value.value) if predicate in _DESCRIPTION else None


def _cause(error: SyntaxError) -> str:
    return re.sub(r"^Parser error .*?: ", "", str(error.msg))
