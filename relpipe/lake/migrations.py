"""Opening what earlier format versions stored, and creating or upgrading the tables.

Formats 2 and 3 only added tables, columns and fields of a model's card. An older card takes the
defaults of `Card`, and an older row has null in the new columns.
"""

import json
from typing import TYPE_CHECKING

from deltalake import DeltaTable, Schema

from relpipe.config import Score
from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.state import ExampleSource, Scoring, State, Step

if TYPE_CHECKING:
    from relpipe.lake.tables import Lake

FORMAT_VERSION = 3
_VERSION_PROPERTY = "relpipe.format_version"


def format_of(delta: DeltaTable) -> int:
    return int(delta.metadata().configuration.get(_VERSION_PROPERTY, 0))


def require_readable(delta: DeltaTable, path: str) -> None:
    if not format_of(delta):
        raise UserError(f"{path} is not a relpipe table; choose another lake")
    if format_of(delta) > FORMAT_VERSION:
        raise UserError(f"{path} has format version {format_of(delta)}; upgrade relpipe")
    if delta.protocol().min_reader_version > 1:  # Training reads the Parquet files directly.
        raise UserError(f"{path} was given deletion vectors or column mapping; drop the feature")


def upgrade_tables(lake: Lake) -> None:
    """Add the missing tables and columns. `runs` is last, so if it is current, every table is."""
    for table in sorted(TABLES, key=lambda table: table == "runs"):
        definition = table_schema(table)
        schema = Schema.from_json(json.dumps(definition.struct))
        properties = {_VERSION_PROPERTY: str(FORMAT_VERSION)}
        if table != "runs":  # Undoing a run needs the log, so only `maintain` shortens it.
            properties["delta.enableExpiredLogCleanup"] = "false"
        if not lake.has(table):
            DeltaTable.create(
                lake.path(table),
                schema,
                partition_by=definition.partition_by,
                description=definition.comment,
                configuration=properties,
                storage_options=lake.storage_options,
                raise_if_key_not_exists=False,
            )
        elif format_of(delta := lake.latest(table)) < FORMAT_VERSION:
            present = {field.name for field in delta.schema().fields}
            if missing := [field for field in schema.fields if field.name not in present]:
                delta.alter.add_columns(missing)
            delta.alter.set_table_properties(properties, raise_if_not_exists=False)
    lake.store.remove("state.json")  # format 2's journal


def earlier_state(lake: Lake) -> State:
    """Formats 1 and 2 kept their state in the log of `examples` and in `runs`."""
    from relpipe.lake import history  # It imports this module.

    state = State()
    if not lake.has("runs"):
        return state
    for commit in lake.latest("examples").history() if lake.has("examples") else ():
        if "name_index" in commit.get("userMetadata", ""):
            notes = json.loads(commit["userMetadata"])
            state.name_index, state.examples = notes["name_index"], ExampleSource(**notes)
            break
    for row in history.runs(lake, "stage = 'score' AND status = 'succeeded'"):
        settings = Score(**row["config"]["score"] | {"corpora": {}})
        state.scoring = Scoring(row["run_id"], row["model_id"], settings)
    counts = history.latest_counts(lake)
    state.steps = {name: Step(counts=counts[name]) for name in counts.keys() & {"kb", "dataset"}}
    return state
