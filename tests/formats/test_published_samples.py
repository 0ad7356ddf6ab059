"""Real files, with the counts that their publishers give. Skipped where the data is absent."""

import pyoxigraph as ox
import pytest
from support import SHARED_DATA

from relpipe.formats import rdf_syntax
from relpipe.formats.files import find_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Reject, Relation, Triple

pytestmark = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs ../shared/data")


def file_at(path):
    return find_files([str(SHARED_DATA / path)], "sample")[0]


@pytest.mark.parametrize(
    ("path", "record", "used", "rejected"),
    [
        ("bc5cdr/CDR_TestSet.PubTator.txt.gz", Document, 500, 0),
        ("bc5cdr/CDR_TestSet.PubTator.txt.gz", Triple, 1066, 0),
        ("redocred/dev_revised.json.gz", Triple, 17284, 0),
        ("formats/conllu/en_pud-ud-test-100.conllu", Document, 41, 0),  # its `# newdoc` lines
        ("formats/dbpedia/labels_en.ttl.bz2", Entity, 98, 0),
        ("formats/dbpedia/instance_types_transitive_en.ttl.bz2", Entity, 469, 0),
        ("formats/dbpedia/short_abstracts_en.ttl.bz2", Entity, 97, 0),
        (
            "formats/dbpedia/mappingbased_objects_en.ttl.bz2",
            Triple,
            578,
            1,
        ),  # Four are owl:differentFrom.
        ("formats/wikidata/dump-excerpt.json.gz", Entity, 6, 0),
        (
            "formats/wikidata/sample-dump-20150815.json.gz",
            Entity,
            0,
            101,
        ),  # published with no labels
        ("formats/fewrel/val_wiki.json", Instance, 160, 0),
        ("formats/gids/dev.tsv", Instance, 150, 0),
        ("formats/nyt/train.txt", Instance, 202, 0),
        ("formats/nyt/test.txt", Instance, 100, 0),
        ("formats/nyt/relation2id.txt", Relation, 53, 0),
        ("formats/tacred/dev.json", Instance, 20, 0),
        ("formats/opennre/semeval_val-300.txt", Instance, 300, 0),
        ("formats/opennre/people-relation_val-100.txt", Instance, 100, 0),
        (
            "formats/opennre/legacy_test-200.json",
            Instance,
            198,
            2,
        ),  # Two name a word that is not there.
    ],
)
def test_counts(path, record, used, rejected):
    rows = list(read_file(file_at(path), record))
    assert [sum(isinstance(row, kind) for row in rows) for kind in (record, Reject)] == [
        used,
        rejected,
    ]


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("formats/freebase/fb-rdf-head-500.nt", 500),
        ("formats/dbpedia/mappingbased_literals_en.ttl.bz2", 377),
    ],
)
def test_every_statement_parses(path, count):
    assert [type(row) for row in rdf_syntax.n_triples(file_at(path))] == [tuple] * count


def test_wikidatas_turtle_describes_douglas_adams():
    file = file_at("formats/wikidata/Q42.ttl.gz")
    assert ("Q42", "P19", "Q350") in [triple[1:] for triple in read_file(file, Triple)]
    assert {(e.entity_id, e.name) for e in read_file(file, Entity) if getattr(e, "name", None)} == {
        ("Q42", "Douglas Adams")
    }


def test_all_w3c_n_triples_cases_behave_as_their_manifest_says():
    folder = SHARED_DATA / "formats" / "w3c-ntriples"
    quads = list(ox.parse(path=folder / "manifest.ttl", base_iri="file:///"))
    kinds = {q.subject: q.object.value for q in quads if q.predicate.value.endswith("#type")}
    cases = {
        q.object.value[8:]: "Positive" in kinds[q.subject]
        for q in quads
        if q.predicate.value.endswith("#action")
    }
    assert (len(cases), sum(cases.values())) == (70, 41)
    accepted = {
        name: not any(
            isinstance(row, Reject) for row in rdf_syntax.n_triples(file_at(folder / name))
        )
        for name in cases
    }
    assert accepted == cases
