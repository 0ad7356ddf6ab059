"""Export the training examples as OpenNRE's JSON lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from relpipe.curation.exports import to_json_lines
from relpipe.curation.files import as_json, text_file
from relpipe.training.examples import Examples


def to_opennre(examples: Examples, folder: Path) -> int:
    """Write one file per split and `rel2id.json`, and return the number of lines in the splits.

    A sentence is written once for each relation of its pair.
    """
    splits = [split for split in ("train", "valid", "test") if examples.count(split)]
    na_label = examples.source.na_label
    relations = sorted({relation for split in splits for relation in examples.relations(split)})
    with text_file(folder / "rel2id.json") as stream:
        stream.write(as_json({name: n for n, name in enumerate([na_label, *relations])}))
    return sum(to_json_lines(_rows(examples, s, na_label), folder / f"{s}.jsonl") for s in splits)


def _rows(examples: Examples, split: str, na_label: str) -> Iterator[dict[str, Any]]:
    for bag in (bag for batch in examples.batches(split) for bag in batch.to_pylist()):
        for sentence in bag["sentences"]:
            row = {"text": sentence["text"]} | ({"id": bag["id"]} if bag.get("id") else {})
            for role in ("head", "tail"):
                span = [sentence[f"{role}_start"], sentence[f"{role}_end"]]
                name = sentence["text"][slice(*span)]
                row[role[0]] = {"id": bag[f"{role}_id"], "name": name, "pos": span}
            yield from (row | {"relation": relation} for relation in bag["labels"] or [na_label])
