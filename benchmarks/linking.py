"""Link BC5CDR's test abstracts as plain text, using the entity names from its other two splits.

F1 is over (document, concept) pairs, and counts only concepts that have a name in those splits.
"""

import argparse
import re
from pathlib import Path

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bc5cdr/")
    data = parser.parse_args().data

    def read(record: type, *splits: str) -> pa.Table:
        paths = [str(data / "bc5cdr" / f"CDR_{split}Set.PubTator.txt.gz") for split in splits]
        return pa.Table.from_batches(read_batches(find_files(paths, "bc5cdr"), record))

    known = ("Training", "Development")
    entities = merge_entities(read(Entity, *known))
    index = NameIndex.build(entities, read(Triple, *known), ArgumentTypes.of([]), Linker())
    (test,) = read(Document, "Test").combine_chunks().to_batches()
    named = set(entities["entity_id"].to_pylist())
    given = enumerate(test["mentions"].to_pylist())
    truth = {
        (doc, m["entity_id"])
        for doc, mentions in given
        for m in mentions
        if m["entity_id"] in named
    }

    unlinked = pa.nulls(len(test), test["mentions"].type)
    plain = pa.record_batch([test["title"], test["text"], unlinked], ["title", "text", "mentions"])
    aligned = enumerate(align(plain, index, BagSettings())[1].to_pylist())
    linked = {
        (doc, m["entity_id"]) for doc, rows in aligned for row in rows for m in row["mentions"]
    }

    names = {
        name: row["entity_id"]
        for row in entities.to_pylist()
        for name in [*row["aliases"], row["name"]]
    }
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    texts = enumerate(test["text"].to_pylist())
    matched = {
        (doc, names[name])
        for doc, text in texts
        for name in re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", text)
    }

    print_scores({"relpipe": linked, "case-sensitive longest match": matched}, truth)


if __name__ == "__main__":
    main()
