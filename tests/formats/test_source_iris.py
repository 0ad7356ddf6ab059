"""Exported N-Triples load into the KB that their ids came from."""

from collections import defaultdict

import pytest
import rdflib

from relpipe.config import load_config
from relpipe.curation.exports import to_n_triples
from relpipe.formats.files import File
from relpipe.formats.kb_files import kb_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Triple

WD, FB, OBO = (
    "http://www.wikidata.org/",
    "http://rdf.freebase.com/ns/",
    "http://purl.obolibrary.org/obo/",
)
WIKIDATA = (f"{WD}entity/Q419", f"{WD}prop/direct/P36", f"{WD}entity/Q2868")
FREEBASE = (f"{FB}m.016wzw", f"{FB}location.country.capital", f"{FB}m.0lpfh")
OWN = ("tag:example.org,2020:a", "http://example.org/r", "http://example.org/b")
SUBCLASS = (f"{OBO}EX_1", str(rdflib.RDFS.subClassOf), f"{OBO}EX_2")


def exported(tmp_path, content, name=None):
    """The KB's first triple as a fact, under the relation `name`."""
    (tmp_path / "kb").write_text(content)
    keys = {"triples": str(tmp_path / "kb")}
    (_, head, relation, tail) = next(read_file(File(keys["triples"], "kb"), Triple))
    if name:
        (tmp_path / "relations").write_text(f"{relation}\t{name}\n")
        keys["relations"] = str(tmp_path / "relations")
    fact = defaultdict(lambda: None, head_id=head, relation=name or relation, tail_id=tail)
    fact |= {"head_name": "A", "tail_name": "B", "evidence": []}
    to_n_triples([fact], tmp_path / "facts.nt", "urn:base:", load_config({"kb": keys}).kb)
    return rdflib.Graph().parse(tmp_path / "facts.nt")


@pytest.mark.parametrize("name", [None, "renamed"])
@pytest.mark.parametrize(
    ("content", "iris"),
    [
        ("<{}> <{}> <{}> .\n", WIKIDATA),
        ("head,relation,tail\n{},{},{}\n", WIKIDATA),
        ("<{}> <{}> <{}> .\n", FREEBASE),
        ("<{}> <{}> <{}> .\n", OWN),
        ("[Term]\nid: EX:1\nis_a: EX:2\n", SUBCLASS),
    ],
)
def test_a_fact_has_the_iris_of_its_source(tmp_path, content, iris, name):
    assert tuple(map(rdflib.URIRef, iris)) in exported(tmp_path, content.format(*iris), name)


def test_ids_that_only_look_like_wikidatas_go_under_the_base(tmp_path):
    iris = ("urn:base:entity/Q1", "urn:base:relation/P1", "urn:base:entity/Q2")
    assert tuple(map(rdflib.URIRef, iris)) in exported(tmp_path, "Q1\tP1\tQ2\n")


def test_an_export_read_as_a_kb_gives_only_its_facts(tmp_path):
    exported(tmp_path, "<{}> <{}> <{}> .\n".format(*WIKIDATA))
    (file,) = kb_files(load_config({"kb": {"triples": str(tmp_path / "facts.nt")}}).kb, "triples")
    facts = [row[1:] for row in read_file(file, Triple) if isinstance(row, Triple)]
    assert facts == [("Q419", "P36", "Q2868")]
