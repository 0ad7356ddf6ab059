"""Accepted facts in other programs' formats, with their provenance. Each writer gives a count."""

import csv
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Triple

from relpipe.config import Kb
from relpipe.curation.files import as_json, text_file, write_csv
from relpipe.curation.selection import Fact
from relpipe.formats.source_iris import SourceIris

DEFAULT_BASE = "urn:relpipe:"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_LABEL = NamedNode("http://www.w3.org/2000/01/rdf-schema#label")
_PROV = "http://www.w3.org/ns/prov#"
_PROVENANCE = {  # with Neo4j's name for each one's type
    "score": "double",
    "probability": "double",
    "in_kb": "boolean",
    "verdict": "boolean",
    "conflict": "string",
    "n_docs": "long",
    "model_id": "string",
    "first_run_id": "string",
}
_OF_BEST_SENTENCE = ("sentence", "corpus", "doc_id", "url")
_NEW_ENDS = ("head_is_new", "tail_is_new")


def to_csv(facts: Iterable[Fact], file: Path, base: str) -> int:
    columns = ["head_id", "head_name", "relation", "tail_id", "tail_name", *_PROVENANCE]
    rows = (
        [
            *map(f.get, columns),
            *map(f["evidence"][0].get, _OF_BEST_SENTENCE),
            *map(f.get, _NEW_ENDS),
        ]
        for f in facts
    )
    with text_file(file) as stream:
        return write_csv(stream, [*columns, *_OF_BEST_SENTENCE, *_NEW_ENDS], rows)


def to_json_lines(rows: Iterable[dict[str, Any]], file: Path, base: str = "") -> int:
    with text_file(file) as stream:
        return sum(bool(stream.write(_one_line(as_json(row)) + "\n")) for row in rows)


def to_n_triples(facts: Iterable[Fact], file: Path, base: str, kb: Kb | None = None) -> int:
    """Ids are written as the IRIs that they have in `kb`. Those that have none go under `base`."""
    written, labelled, iris = 0, set[NamedNode](), SourceIris(kb)
    with text_file(file) as stream:
        for fact in facts:
            stream.writelines(f"{triple} .\n" for triple in _triples(fact, base, iris, labelled))
            written += 1
    return written


def to_neo4j(facts: Iterable[Fact], folder: Path, base: str) -> int:
    """For `neo4j-admin database import`. Unlike in CSV for spreadsheets, no cell is escaped."""
    written, seen = 0, set[str]()
    with (
        text_file(folder / "nodes.csv") as first,
        text_file(folder / "relationships.csv") as second,
    ):
        nodes, edges = (csv.writer(first), csv.writer(second))
        nodes.writerow(["id:ID", "name", ":LABEL"])
        typed = [f"{name}:{kind}" for name, kind in _PROVENANCE.items()]
        edges.writerow([":START_ID", ":END_ID", ":TYPE", *typed, *_OF_BEST_SENTENCE])
        for fact in facts:
            for role in ("head", "tail"):
                if fact[f"{role}_id"] not in seen:
                    seen.add(fact[f"{role}_id"])
                    label = "Entity;NewEntity" if fact[f"{role}_is_new"] else "Entity"
                    nodes.writerow([fact[f"{role}_id"], _neo4j(fact[f"{role}_name"]), label])
            values = [*map(fact.get, _PROVENANCE), *map(fact["evidence"][0].get, _OF_BEST_SENTENCE)]
            edges.writerow(
                [fact["head_id"], fact["tail_id"], fact["relation"], *map(_neo4j, values)]
            )
            written += 1
    return written


WRITERS: dict[str, Callable[[Iterable[Fact], Path, str], int]] = {
    "csv": to_csv,
    "jsonl": to_json_lines,
    "ntriples": to_n_triples,
    "neo4j": to_neo4j,
}


def _triples(fact: Fact, base: str, iris: SourceIris, labelled: set[NamedNode]) -> Iterator[Triple]:
    """The fact, its entities' names, and a reified statement that carries the provenance."""
    head, tail = (
        _node(None if fact[is_new] else iris.of_entity(each), f"{base}entity/", each)
        for each, is_new in zip((fact["head_id"], fact["tail_id"]), _NEW_ENDS, strict=True)
    )
    name = fact["relation"]
    stated = Triple(head, _node(iris.of_relation(name), f"{base}relation/", name), tail)
    yield stated
    for node, role in ((head, "head"), (tail, "tail")):
        if node not in labelled:
            labelled.add(node)
            yield Triple(node, _LABEL, Literal(fact[f"{role}_name"]))
            if fact[f"{role}_is_new"]:
                yield Triple(node, NamedNode(f"{_RDF}type"), NamedNode(f"{DEFAULT_BASE}NewEntity"))
    statement = NamedNode(f"{base}fact/{hashlib.sha256(str(stated).encode()).hexdigest()[:20]}")
    yield Triple(statement, NamedNode(f"{_RDF}type"), NamedNode(f"{_RDF}Statement"))
    for part in ("subject", "predicate", "object"):
        yield Triple(statement, NamedNode(_RDF + part), getattr(stated, part))
    for name in _PROVENANCE:
        if fact[name] is not None:
            yield Triple(statement, NamedNode(DEFAULT_BASE + name), Literal(fact[name]))
    for evidence in fact["evidence"]:
        name = evidence["url"] or f"{evidence['corpus']}/{evidence['doc_id']}"
        address = name if re.match(r"https?://|urn:", name) else None
        document = _node(address, f"{base}document/", name)
        yield Triple(statement, NamedNode(f"{_PROV}wasDerivedFrom"), document)
        yield Triple(statement, NamedNode(f"{DEFAULT_BASE}sentence"), Literal(evidence["sentence"]))


def _node(iri: str | None, prefix: str, name: str) -> NamedNode:
    if iri:
        with suppress(ValueError):
            return NamedNode(iri)
    return NamedNode(prefix + quote(name, safe=""))


def _neo4j(value: Any) -> Any:
    """Neo4j's importer refuses a line break in a field unless it is told to expect them."""
    if isinstance(value, bool):
        return as_json(value)
    return " ".join(value.splitlines()) if isinstance(value, str) else value


def _one_line(json: str) -> str:
    """Escape the characters that some readers take for line breaks."""
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", json)
