"""The table definitions of `schemas/`, in the JSON form that both Delta and Spark read."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from deltalake import Schema

_PACKAGE = Path(__file__).parent.parent
# The wheel has the folder inside the package; a checkout has it at the top.
_FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"

TABLES = sorted(file.stem for file in _FOLDER.glob("*.yaml"))
VERSIONED = [table for table in TABLES if table != "runs"]  # Stages append to `runs` with no lock.

PAIR = ["head_id", "tail_id"]
CORPUS_PAIR = ["corpus", *PAIR]
FACT = ["head_id", "relation", "tail_id"]
SPANS = ["head_start", "head_end", "tail_start", "tail_end"]


class TableSchema(NamedTuple):
    comment: str
    partition_by: list[str]
    struct: dict[str, Any]

    @property
    def columns(self) -> list[str]:
        return [field["name"] for field in self.struct["fields"]]


@cache
def table_schema(table: str) -> TableSchema:
    definition = yaml.safe_load((_FOLDER / f"{table}.yaml").read_text(encoding="utf-8"))
    fields = [
        _field(name, column["type"], comment=column["comment"])
        for name, column in definition["columns"].items()
    ]
    struct = {"type": "struct", "fields": fields}
    return TableSchema(definition["comment"], definition.get("partition_by", []), struct)


def arrow_schema(table: str) -> Any:
    import pyarrow as pa  # Kept out of `relpipe sql`'s start-up.

    fields = pa.schema(Schema.from_json(json.dumps(table_schema(table).struct)).to_arrow())
    # delta-rs refuses rows whose column comments differ from those of an older table.
    return pa.schema(field.remove_metadata() for field in fields)


def _field(name: str, written: Any, **metadata: str) -> dict[str, Any]:
    return {"name": name, "type": _type(written), "nullable": True, "metadata": metadata}


def _type(written: Any) -> Any:
    """`[x]` is an array of x, and `{name: x}` a struct."""
    if isinstance(written, list):
        return {"type": "array", "elementType": _type(written[0]), "containsNull": True}
    if isinstance(written, dict):
        return {"type": "struct", "fields": [_field(*item) for item in written.items()]}
    return written
