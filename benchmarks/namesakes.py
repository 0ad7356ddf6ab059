"""How well new entities of one name are told apart, on made-up namesakes.

A person's full name seldom has two bearers in one corpus. So such names are paired at random, and
both of a pair are given one name. The right answer is then the two people.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from relpipe.cli.printing import print_table
from relpipe.config import BagSettings, Linker
from relpipe.formats.batches import read_batches
from relpipe.formats.files import find_files
from relpipe.formats.named_triples import entities_named_by
from relpipe.formats.records import Document
from relpipe.text.align import Discovery, align
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import NameIndex
from relpipe.text.namesakes import told_apart
from relpipe.text.type_signatures import ArgumentTypes


def people(folder: Path) -> pd.DataFrame:
    """The sightings of people with a full name, of two to twenty documents each."""
    edges = pa.table({"head_id": ["Earth"], "tail_id": ["Moon"]})
    entities = merge_entities(entities_named_by(["Earth", "Moon"]))
    index, parts = NameIndex.build(entities, edges, ArgumentTypes.of([]), Linker()), []
    for batch in read_batches(find_files([str(folder)], "corpus"), Document):
        lists = align(batch, index, BagSettings(), Discovery()).sightings
        rows = pa.Table.from_struct_array(lists.flatten())
        parts.append(
            rows.append_column("doc_id", batch["doc_id"].take(lists.value_parent_indices()))
        )
    rows = pa.concat_tables(parts).to_pandas()
    by_name = rows.assign(is_person=rows["kind"] == "person").groupby("found_id")["is_person"]
    is_wanted = (by_name.transform("mean") > 0.5) & by_name.transform("size").between(2, 20)
    return rows[is_wanted & rows["found_id"].str.contains("_")]


def scores(rows: pd.DataFrame) -> tuple[int, float, float]:
    """B-cubed precision and recall (Bagga and Baldwin 1998)."""
    person, names = pd.factorize(rows["found_id"])
    shared = np.random.default_rng(0).permutation(len(names))[person] // 2
    table = pa.Table.from_pandas(rows.assign(person=person, found_id=shared.astype(str), corpus=""))
    found = told_apart(
        table.append_column("entity_id", pa.nulls(len(table), pa.string()))
    ).to_pandas()
    both, entity, person = (
        found.groupby(key)["person"].transform("size")
        for key in (["entity_id", "person"], "entity_id", "person")
    )
    return len(found), (both / entity).mean(), (both / person).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    rows = [(folder.name, *scores(people(folder))) for folder in parser.parse_args().corpora]
    print_table(["Corpus", "Sightings", "Precision", "Recall"], rows)


if __name__ == "__main__":
    main()
