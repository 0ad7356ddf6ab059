import pyarrow as pa

from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Entity
from relpipe.text.entities import merge_entities


def test_records_of_one_id_add_up_and_the_commonest_name_leads():
    records = [
        {"entity_id": "b", "name": "Tea", "aliases": ["cha"]},
        {"entity_id": "nameless", "types": ["x"]},
        {"entity_id": "b", "name": "tea", "types": ["drink"]},
        {"entity_id": "b", "name": "tea", "description": "a brew", "types": ["drink"]},
        {"entity_id": "a", "aliases": ["nan"]},
    ]
    table = pa.Table.from_pylist(
        [row | {"line": n} for n, row in enumerate(records)], SCHEMAS[Entity]
    )
    merged = merge_entities(table).select(["entity_id", "name", "aliases", "description", "types"])
    assert [tuple(row.values()) for row in merged.to_pylist()] == [
        ("a", "nan", [], None, []),
        ("b", "tea", ["Tea", "cha"], "a brew", ["drink"]),
    ]
