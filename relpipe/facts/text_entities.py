"""The entities of one text. A new one gets the id that it would get in the lake."""

import hashlib
from collections import ChainMap

import pyarrow as pa

from relpipe.facts.knowledge import Knowledge
from relpipe.lake.query import literal, records
from relpipe.lake.schemas import arrow_schema
from relpipe.lake.tables import Lake
from relpipe.text.namesakes import told_apart


class TextEntities:
    def __init__(self, lake: Lake, kb: Knowledge, text: str, sightings: pa.Array | None) -> None:
        """`sightings` are those that `align` gave for the text."""
        place = {"corpus": "", "doc_id": hashlib.sha256(text.encode(errors="replace")).hexdigest()}
        rows = (
            [place | row for row in sightings.flatten().to_pylist() if row["is_new"]]
            if sightings
            else []
        )
        if rows:
            names = ", ".join(literal(row["found_id"]) for row in rows)
            namesakes = f"SELECT * FROM sightings WHERE is_new AND found_id IN ({names})"
            rows += records(lake, namesakes) if lake.has("sightings") else []
            rows = told_apart(pa.Table.from_pylist(rows, arrow_schema("sightings"))).to_pylist()
        self._ids = {row["found_id"]: row["entity_id"] for row in rows}
        self.kinds = {row["entity_id"]: row["kind"] for row in rows}
        """Of the new entities alone."""
        self.names = ChainMap({row["entity_id"]: row["name"] for row in rows}, kb.names)

    def id_of(self, found_id: str) -> str:
        return self._ids.get(found_id, found_id)
