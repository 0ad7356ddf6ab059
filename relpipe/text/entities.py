"""Merge the KB's entity records into one row per entity."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from relpipe.ragged import offsets_of

_PASSAGE_GAP = 3  # lines. PubTator has a blank line, a title and an abstract between passages.


def merge_entities(records: pa.Table) -> pa.Table:
    """The commonest name becomes `name`, and the rest `aliases`. Nameless entities are dropped."""
    records = records.sort_by([("file", "ascending"), ("line", "ascending")]).combine_chunks()
    ids = pc.unique(records["entity_id"]).sort()
    entity = pc.index_in(records["entity_id"], ids).to_numpy()

    # A passage is a run of records on nearby lines: the mentions of one annotated text.
    steps = np.diff(records["line"].fill_null(0).to_numpy(), prepend=0)
    records = records.append_column(
        "passage", pa.array(np.cumsum((steps > _PASSAGE_GAP) | (steps < 0)))
    )

    def values(column: str, weight: int = 1) -> pa.Table:
        given = records[column].combine_chunks()
        is_list = pa.types.is_list(given.type)
        owner = entity[pc.list_parent_indices(given)] if is_list else entity
        flat = given.flatten() if is_list else given
        return pa.table(
            {"entity": owner, "value": flat, "weight": np.full(len(flat), weight)}
        ).drop_null()

    def ranked(*parts: pa.Table, column: str = "value") -> pa.ListArray:
        """Return each entity's distinct values, commonest first, with ties in input order."""
        rows = pa.concat_tables(parts)
        rows = rows.append_column("place", pa.array(np.arange(len(rows))))
        counted = rows.group_by(["entity", "value"]).aggregate(
            [("weight", "sum"), ("place", "min")]
        )
        counted = counted.sort_by(
            [("entity", "ascending"), ("weight_sum", "descending"), ("place_min", "ascending")]
        )
        offsets = offsets_of(np.bincount(counted["entity"].to_numpy(), minlength=len(ids)))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), counted[column].combine_chunks())

    def first(lists: pa.ListArray) -> pa.Array:
        offsets = lists.offsets.to_numpy()
        return lists.values.take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0))

    spellings = values("name"), values("aliases", weight=0)
    names = ranked(*spellings)
    is_alias = np.ones(len(names.values) + 1, bool)
    is_alias[names.offsets.to_numpy()] = False
    n_aliases = np.maximum(np.diff(names.offsets.to_numpy()) - 1, 0)
    aliases = names.values.filter(pa.array(is_alias[:-1]))
    merged = pa.table(
        {
            "entity_id": ids,
            "name": first(names),
            "aliases": pa.ListArray.from_arrays(offsets_of(n_aliases).astype(np.int32), aliases),
            "name_uses": ranked(*spellings, column="weight_sum"),  # name first, then aliases
            "passages": ranked(values("passage")),
            "description": first(ranked(values("description"))),
            "types": ranked(values("types")),
            "page": first(ranked(values("page"))),
        }
    )
    return merged.filter(merged["name"].is_valid())
