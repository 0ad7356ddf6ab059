"""The triples and entities that RDF statements give, in ontologies and in published KBs."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode

from relpipe.formats import skipped as why
from relpipe.formats.ids import WIKIDATA, canonical_id
from relpipe.formats.rdf_syntax import Statement
from relpipe.formats.records import Entity, Reject, Triple
from relpipe.formats.terms import is_in_language, no_fact, page_title

WINDOW = 200_000
"""Statements whose records are held back, as a later one may show their subject to be no entity."""

_RDF, _RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
_OWL, _SKOS = "http://www.w3.org/2002/07/owl#", "http://www.w3.org/2004/02/skos/core#"
_OBO, _SCHEMA = "http://www.geneontology.org/formats/oboInOwl#", "http://schema.org/"
_DBPEDIA = "http://dbpedia.org/resource/"
SUBCLASS_OF = f"{_RDFS}subClassOf"
_TYPE = f"{_RDF}type"
_EXCLUDING = {_TYPE, f"{_OWL}deprecated"}
_ROLES = {
    predicate: role
    for role, predicates in {
        "type": [_TYPE, "P31", "/type/object/type"],
        "name": [f"{_RDFS}label", f"{_SKOS}prefLabel", f"{_SCHEMA}name", "/type/object/name"],
        "alias": [
            *(f"{_SKOS}altLabel", f"{_SKOS}hiddenLabel", f"{_SCHEMA}alternateName"),
            *(f"{_OBO}has{scope}Synonym" for scope in ("Exact", "Narrow", "Related")),
            *("http://xmlns.com/foaf/0.1/name", "/common/topic/alias"),
        ],
        "description": [
            *(f"{_RDFS}comment", f"{_SKOS}definition", f"{_SCHEMA}description"),
            *("http://purl.obolibrary.org/obo/IAO_0000115", "/common/topic/description"),
        ],
        "broad synonym": [f"{_OBO}hasBroadSynonym"],
        "article": [f"{_SCHEMA}about"],
    }.items()
    for predicate in predicates
}
_NO_ENTITY = re.compile(rf"({_OWL}|{_RDF})\w*Property|{_OWL}Ontology")
_NO_TYPE = re.compile(rf"({_OWL}|{_RDFS})Class|{_OWL}NamedIndividual|{_SKOS}Concept")
_RESTRICTION_PARTS = {
    f"{_OWL}onProperty": "relation",
    f"{_OWL}someValuesFrom": "tail",
    f"{_OWL}hasValue": "tail",
}
# Wikidata's dump also spells out each claim, its sources and the site links.
_BOOKKEEPING = re.compile(
    r"http://(www\.wikidata\.org/prop/(?!direct/P)|wikiba\.se/|www\.w3\.org/ns/prov#"
    r"|schema\.org/(about|isPartOf)$)"
)
_VOCABULARY = re.compile(
    rf"{_RDF}|{_RDFS}(?!subClassOf|seeAlso)|{_OWL}(?!sameAs)|{_OBO}|{_SKOS}inScheme"
)
_SITE_LINK = re.compile(r"https://[\w.-]+\.wik\w+\.org/wiki/")

Statements = Iterator[Statement | Reject]


def triples(statements: Statements) -> Iterator[Triple | Reject]:
    """Statements between two entities, and OWL restrictions such as `part_of some heart`."""
    restrictions: dict[BlankNode, dict[str, Any]] = {}

    def triple(found: Statement) -> Triple | str | None:
        line, subject, predicate, value = found
        relation, role, is_bookkeeping = _predicate(predicate)
        if isinstance(value, Literal):
            return None if role else why.LITERAL
        if predicate == SUBCLASS_OF and isinstance(value, BlankNode):
            return restricted(line, value, "head", subject)
        if predicate in _RESTRICTION_PARTS and isinstance(subject, BlankNode):
            return restricted(line, subject, _RESTRICTION_PARTS[predicate], value)
        if predicate == _TYPE:
            return None
        if is_bookkeeping or _BOOKKEEPING.match(head := getattr(subject, "value", "")):
            return "it is part of the file's own structure"
        if not (isinstance(subject, NamedNode) and isinstance(value, NamedNode)):
            return "its subject or value has no id"
        tail = canonical_id(value.value)
        return no_fact(relation, tail) or Triple(line, canonical_id(head), relation, tail)

    def restricted(line: int, node: BlankNode, part: str, term: Any) -> Triple | str | None:
        parts = restrictions.setdefault(node, {})
        parts[part] = term
        if len(parts) < 3:
            return None
        terms = [*map(restrictions.pop(node).get, ("head", "relation", "tail"))]
        if not all(isinstance(each, NamedNode) for each in terms):
            return "the restriction's value is no single entity"
        return Triple(line, *(canonical_id(each.value) for each in terms))  # type: ignore[union-attr]

    yield from _of_entities(statements, triple)
    others = why.Skipped()
    for _ in filter(lambda parts: "head" in parts, restrictions.values()):
        others.add(1, "the class is neither named nor a restriction to some value")
    yield from others.rejects()


def entities(statements: Statements, language: str) -> Iterator[Entity | Reject]:
    return _of_entities(statements, lambda found: _described(found, language))


def _of_entities(statements: Statements, convert: Callable[[Statement], Any]) -> Iterator[Any]:
    """The records whose subject is an entity, and counts of the rest.

    `convert` gives a record, the reason for skipping the statement, or None if the statement is
    for the other kind of record.
    """
    skipped, excluded = why.Skipped(), dict[str, str]()
    found: Statement | Reject | None = Reject(0, "")
    while found:
        found, records = None, []
        for found in islice(statements, WINDOW):
            if isinstance(found, Reject):
                yield found
                continue
            line, term, predicate, value = found
            if predicate in _EXCLUDING and (reason := _exclusion(predicate, value)):
                excluded[canonical_id(term.value)] = reason
            if isinstance(record := convert(found), str):
                skipped.add(line, record)
            elif record:
                records.append(record)
        for record in records:
            subject = record[1]
            is_wikidata_property = subject[:1] == "P" and subject[1:].isdigit()
            if reason := why.PROPERTY if is_wikidata_property else excluded.get(subject):
                skipped.add(record.line, reason)
            else:
                yield record
        yield from skipped.rejects()


def _exclusion(predicate: str, term: Any) -> str | None:
    value = getattr(term, "value", "")  # A quoted triple has none.
    if predicate == _TYPE:
        return why.PROPERTY if _NO_ENTITY.fullmatch(value) else None
    return why.OBSOLETE if value in ("true", "1") else None


def _described(found: Statement, language: str) -> Entity | str | None:
    line, subject, predicate, value = found
    role = _predicate(predicate)[1]
    if isinstance(value, NamedNode) and role and isinstance(subject, NamedNode):
        if role == "article" and subject.value.startswith(f"https://{language}.wikipedia.org/"):
            return Entity(line, canonical_id(value.value), page=page_title(subject.value))
        is_type = not (_BOOKKEEPING.match(value.value) or _NO_TYPE.fullmatch(value.value))
        if role == "type" and is_type and not _SITE_LINK.match(subject.value):
            return Entity(line, canonical_id(subject.value), types=[canonical_id(value.value)])
    if not isinstance(value, Literal):
        return None
    if role not in ("name", "alias", "description"):
        return why.BROAD_SYNONYM if role == "broad synonym" else "it is no name or description"
    tag = value.language
    if not is_in_language(tag, language):
        return f"its language is not {language}, which kb.language sets"
    if not isinstance(subject, NamedNode) or _SITE_LINK.match(iri := subject.value):
        return "its subject is no entity"
    entity_id, text = canonical_id(iri), value.value
    if role == "description":
        return Entity(line, entity_id, description=text)
    # Wikidata repeats each label thrice, so regional ones could outvote the main one.
    if role == "alias" or (tag not in (None, "mul", language.lower()) and WIKIDATA in iri):
        return Entity(line, entity_id, aliases=[text])
    if iri.startswith(_DBPEDIA):  # Its labels are page titles.
        return Entity(line, entity_id, re.sub(r" \([^()]*\)$", "", text), page=text)
    return Entity(line, entity_id, text)


@lru_cache(1 << 14)
def _predicate(iri: str) -> tuple[str, str | None, bool]:
    """Its id, what it says of an entity, and whether it only structures the file."""
    relation, as_http = canonical_id(iri), iri.replace("https://schema.org/", _SCHEMA)
    role = _ROLES.get(relation) or _ROLES.get(as_http)
    return relation, role, bool(_BOOKKEEPING.match(as_http) or _VOCABULARY.match(iri))
