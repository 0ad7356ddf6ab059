"""Undoing `canonical_id`: the IRI that an id had in the KB's own files."""

import re

from relpipe.config import Kb
from relpipe.formats.files import is_table
from relpipe.formats.ids import FREEBASE, WIKIDATA
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.rdf import SUBCLASS_OF
from relpipe.formats.readers import format_of
from relpipe.formats.records import Entity, Triple
from relpipe.formats.streams import opening

_FILES_LOOKED_AT = 20  # of the triples, and of the entities


class SourceIris:
    """An id such as Q42 is taken for Wikidata's only if the KB's files show that it is."""

    def __init__(self, kb: Kb | None = None) -> None:
        self._sources: set[str] = set()
        self._relation_ids: dict[str, set[str]] = {}
        if kb:
            self._sources = _sources_of(kb)
            for row in read_relations(kb):
                self._relation_ids.setdefault(row.name, set()).add(row.relation)

    def of_entity(self, entity_id: str) -> str | None:
        if "wikidata" in self._sources and re.fullmatch(r"[PQ]\d+", entity_id):
            return f"{WIKIDATA}entity/{entity_id}"
        if "freebase" in self._sources and entity_id.startswith("/"):
            return FREEBASE + entity_id[1:].replace("/", ".")
        if re.match(r"[A-Za-z][\w+.-]*://|urn:", entity_id):
            return entity_id
        if "obo" in self._sources and re.fullmatch(r"[A-Za-z]\w*:\w+", entity_id):
            return f"http://purl.obolibrary.org/obo/{entity_id.replace(':', '_')}"
        return entity_id if "rdf" in self._sources and ":" in entity_id else None

    def of_relation(self, name: str) -> str | None:
        """A name that `kb.relations` gives to several of the KB's relations has no IRI."""
        relation, *others = self._relation_ids.get(name, [name])
        if others:
            return None
        if "wikidata" in self._sources and re.fullmatch(r"P\d+", relation):
            return f"{WIKIDATA}prop/direct/{relation}"
        is_subclass = "obo" in self._sources and relation == "is_a"
        return SUBCLASS_OF if is_subclass else self.of_entity(relation)


def _sources_of(kb: Kb) -> set[str]:
    sources = set()
    inputs = ((Triple, kb_files(kb, "triples")), (Entity, kb_files(kb, "entities")))
    for record, files in inputs:
        for file in [each for each in files if not is_table(each.uri)][:_FILES_LOOKED_AT]:
            chosen = format_of(file, record, kb.format)
            row = chosen.first_row(file, record)
            ids = [row.values.get(key) for key in ("head", "relation", "tail", "id")] if row else []
            start = str(ids) if chosen.container else opening(file)
            sources.add("rdf" if chosen.name in ("ntriples", "turtle", "rdfxml") else chosen.name)
            if re.search(r"//www\.wikidata\.org/|\bwdt?:[PQ]\d", start):
                sources.add("wikidata")
            if FREEBASE in start:
                sources.add("freebase")
    return sources
