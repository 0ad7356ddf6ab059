"""Small inputs and short cuts that several test files share."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from relpipe.config import BagSettings, Linker
from relpipe.formats.batches import SCHEMAS
from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity
from relpipe.lake.query import query
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.tables import Lake
from relpipe.text.align import align
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import NameIndex
from relpipe.text.type_signatures import ArgumentTypes

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "examples" / "geography"
SHARED_DATA = ROOT.parent / "shared" / "data"
PATTERNS = {
    "Cause-Effect(e1,e2)": "caused a",
    "Cause-Effect(e2,e1)": "resulted from a",
    "Component-Whole(e1,e2)": "is part of a",
    "Other": "was seen near a",
}


def relpipe(*arguments, cwd, status=0, env=None):
    command = [sys.executable, "-m", "relpipe", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=env, timeout=600)
    assert done.returncode == status, done.stderr[-3000:]
    return done


def sql(folder, statement):
    return list(query(Lake.open(str(folder / "lake")), statement).rows)


def last_counts(folder):
    return json.loads(sql(folder, "SELECT counts FROM runs ORDER BY started_at DESC LIMIT 1")[0][0])


def read(tmp_path, content, record, name="input", **options):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file(File(str(file), name, **options), record))


def name_index(entities, edges=(), types=(), arguments=(), **linker):
    """`entities` maps an id to "Name|Alias|Alias", or to a dict of that `name` and more columns."""
    rows = []
    for entity_id, given in entities.items():
        columns = given if isinstance(given, dict) else {"name": given}
        name, *aliases = columns["name"].split("|")
        rows.append(columns | {"entity_id": entity_id, "name": name, "aliases": aliases})
    ends = {"head_id": [edge[0] for edge in edges], "tail_id": [edge[1] for edge in edges]}
    return NameIndex.build(
        merge_entities(pa.Table.from_pylist(rows, SCHEMAS[Entity])),
        pa.table({key: pa.array(ids, pa.string()) for key, ids in ends.items()}),
        ArgumentTypes.of(types),
        Linker(**linker),
        pa.array(arguments, pa.string()),
    )


def documents(*rows):
    return pa.RecordBatch.from_pylist(list(rows), SCHEMAS[Document])


def aligned(text, index, title=None, mentions=None, discovery=None, **limits):
    """One document's rows. `index` may be what `name_index` takes."""
    index = name_index(index) if isinstance(index, dict) else index
    batch = documents({"text": text, "title": title, "mentions": mentions})
    return align(batch, index, BagSettings(**limits), discovery)[1][0].as_py()


def assert_same_tables(folder, other, lineage=True, ignored=()):
    """Row for row, with scores to 0.00001. Ids of runs differ, and so may those of models.

    What is calibrated from the scores magnifies their last digit, and agrees to 0.001.
    """
    ignored = {"first_run_id", "calibration", *ignored} | (set() if lineage else {"model_id"})
    for table in sorted(set(TABLES) - {"runs", "fact_changes"}):
        fields = [f for f in table_schema(table).struct["fields"] if f["name"] not in ignored]
        exact, close = ([f["name"] for f in fields if (f["type"] == "double") == d] for d in (0, 1))
        own, theirs = (
            sorted(
                sql(each, f"SELECT {', '.join(exact + close)} FROM {table}"),
                key=lambda row: repr(row[: len(exact)]),
            )
            for each in (folder, other)
        )
        assert [r[: len(exact)] for r in own] == [r[: len(exact)] for r in theirs], table
        numbers = (np.array([r[len(exact) :] for r in rows], float) for rows in (own, theirs))
        for name, *both in zip(
            close, *(each.reshape(len(own), len(close)).T for each in numbers), strict=True
        ):
            is_score = name in ("score", "support", "weight")
            np.testing.assert_allclose(*both, rtol=0, atol=1e-5 if is_score else 1e-3, err_msg=name)


def of_one_text(row):
    """A row of `facts`, less what depends on earlier runs and on other documents."""
    own = (
        row if isinstance(row, dict) else dict(zip(table_schema("facts").columns, row, strict=True))
    )
    return own | {"first_run_id": None, "rival": None, "conflict": own["conflict"] == "kb"}


def fact_changes(folder):
    return sorted(sql(folder, "SELECT head_id, relation, tail_id, change FROM fact_changes"))


def labelled_sentences(numbers):
    """In SemEval's format. The words between the two nouns give the label."""
    nouns = ["storm", "flood", "engine", "noise", "virus", "fever", "drought", "famine", "tractor"]
    records = []
    for number in numbers:
        chance = random.Random(number)
        (label, words), pair = chance.choice([*PATTERNS.items()]), chance.sample(nouns, 2)
        text = f"In {number} the <e1>{pair[0]}</e1> {words} <e2>{pair[1]}</e2>."
        records.append(f'{number}\t"{text}"\n{label}\n\n')
    return "".join(records)
