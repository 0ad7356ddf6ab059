"""Link biomedical abstracts as plain text, using the entity names from other abstracts.

F1 is over (document, concept) pairs, and counts only concepts that have a name in those others.
"""

import argparse
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from set_scores import print_scores

from relpipe.config import BagSettings, Linker
from relpipe.formats.batches import read_batches
from relpipe.formats.files import find_files
from relpipe.formats.records import Document, Entity, Triple
from relpipe.text.align import align
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import NameIndex
from relpipe.text.type_signatures import ArgumentTypes

Found = set[tuple[int, str]]  # a document's number, and an entity's id


class Task(NamedTuple):
    records: pa.Table  # the KB's entity records, one for each mention in the other abstracts
    triples: pa.Table
    documents: pa.Table


def bc5cdr(folder: Path, is_tuning: bool) -> Task:
    splits = ["Training", "Development", "Test"][: 2 if is_tuning else 3]
    *known, linked = (folder / f"CDR_{split}Set.PubTator.txt.gz" for split in splits)
    return Task(_read(Entity, *known), _read(Triple, *known), _read(Document, linked))


def chemdisgene(folder: Path, is_tuning: bool) -> Task:
    """Of five parts by PMID, the last is for testing and the fourth for tuning."""

    def parts(pmids: list[str]) -> np.ndarray:
        return np.array([zlib.crc32(pmid.encode()) % 5 for pmid in pmids])

    abstracts, relations = folder / "dev_abstracts.txt.gz", folder / "dev_relationships.tsv.gz"
    documents, records = _read(Document, abstracts), _read(Entity, abstracts)
    triples, linked = _read(Triple, relations), 3 if is_tuning else 4
    of_document = parts(documents["doc_id"].to_pylist())
    of_record = of_document[np.searchsorted(documents["line"], records["line"], "right") - 1]
    with gzip.open(relations, "rt") as lines:
        of_triple = parts([line.partition("\t")[0] for line in lines])[
            triples["line"].to_numpy() - 1
        ]
    return Task(
        records.filter(of_record < linked),
        triples.filter(of_triple < linked),
        documents.filter(of_document == linked),
    )


def truth(task: Task) -> Found:
    named = set(task.records["entity_id"].to_pylist())
    given = enumerate(task.documents["mentions"].to_pylist())
    return {(n, m["entity_id"]) for n, each in given for m in each if m["entity_id"] in named}


def linker(task: Task) -> Found:
    entities = merge_entities(task.records)
    index = NameIndex.build(entities, task.triples, ArgumentTypes.of([]), Linker())
    (given,) = task.documents.combine_chunks().to_batches()
    unlinked = pa.nulls(len(given), given["mentions"].type)
    plain = pa.record_batch(
        [given["title"], given["text"], unlinked], ["title", "text", "mentions"]
    )
    aligned = enumerate(align(plain, index, BagSettings())[1].to_pylist())
    return {(n, m["entity_id"]) for n, rows in aligned for row in rows for m in row["mentions"]}


def longest_match(task: Task, fold: Callable[[str], str]) -> Found:
    """Each name stands for the entity that most records give it to."""
    records = task.records.filter(task.records["name"].is_valid())
    uses = Counter((fold(row["name"]), row["entity_id"]) for row in records.to_pylist())
    entity_of = dict(pair for pair, _ in reversed(uses.most_common()))
    longest_first = "|".join(map(re.escape, sorted(entity_of, key=len, reverse=True)))
    names = re.compile(rf"(?<!\w)(?:{longest_first})(?!\w)")
    texts = enumerate(task.documents["text"].to_pylist())
    return {(n, entity_of[name]) for n, text in texts for name in names.findall(fold(text))}


def _read(record: type, *paths: Path) -> pa.Table:
    files = find_files(list(map(str, paths)), "data")
    return pa.Table.from_batches(read_batches(files, record))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bc5cdr/ and chemdisgene/")
    parser.add_argument("--tune", action="store_true", help="leave the test abstracts out")
    options = parser.parse_args()
    for corpus in (bc5cdr, chemdisgene):
        task = corpus(options.data / corpus.__name__, options.tune)
        print(f"\n{corpus.__name__}: {len(task.documents):,} abstracts")
        found = {
            "relpipe": linker(task),
            "case-sensitive longest match": longest_match(task, str),
            "case-insensitive longest match": longest_match(task, str.lower),
        }
        print_scores(found, truth(task))


if __name__ == "__main__":
    main()
