"""The lake's Delta tables through delta-rs, which needs no Java and starts at once."""

import json
import os
from contextlib import AbstractContextManager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from deltalake import DeltaTable, Schema, write_deltalake
from deltalake.exceptions import TableNotFoundError

from relpipe.errors import UserError
from relpipe.lake import locks
from relpipe.lake.ownership import require_empty
from relpipe.lake.schemas import TABLES, table_schema
from relpipe.lake.store import Store

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 3
_VERSION_PROPERTY = "relpipe.format_version"


class DataFile(NamedTuple):
    path: str  # within its table's folder
    size: int
    rows: int
    partition: str | None


class Lake:
    def __init__(self, location: str | Path) -> None:
        self.root = str(location).rstrip("/")
        if "://" in self.root and not self.root.startswith("s3://"):
            raise UserError("lake: must be a folder, or s3://BUCKET/PREFIX")
        if unfit := set(self.root) & set("[]|"):
            raise UserError(f"lake: {self.root}: Delta cannot have {min(unfit)} in a path")
        self.store = Store(self.root)

    @classmethod
    def open(cls, location: str) -> "Lake":
        """As it is, which needs no right to write."""
        lake = cls(location)
        if not lake.has("runs"):
            raise UserError(f"{location} holds no lake yet; run `relpipe build-bags` first")
        return lake

    @classmethod
    def upgraded(cls, location: str, create: bool = False) -> "Lake":
        """With every table and column of this release."""
        lake = cls(location) if create else cls.open(location)
        if not lake.has("runs") or _format_of(lake.table("runs")) < FORMAT_VERSION:
            try:
                if not lake.has("runs"):
                    require_empty(lake.store)
                with lake.writing():
                    lake.complete()
            except OSError as error:
                raise UserError(f"lake: {location} cannot be written: {error}") from None
        return lake

    def writing(self) -> AbstractContextManager[locks.Confirm]:
        """Keep other writers of the tables out."""
        refusal = f"another run is writing to {self.root}; try again when it has ended"
        return locks.held(self.store, ".lock", refusal)

    def complete(self) -> None:
        """Add the tables and columns that are missing. `runs` is last, so it vouches for all."""
        for table in sorted(TABLES, key=lambda table: table == "runs"):
            definition = table_schema(table)
            schema = Schema.from_json(json.dumps(definition.struct))
            properties = {_VERSION_PROPERTY: str(FORMAT_VERSION)}
            if table == "examples":  # Its notes are in its log.
                properties["delta.enableExpiredLogCleanup"] = "false"
            if not self.has(table):
                DeltaTable.create(
                    self.path(table),
                    schema,
                    partition_by=definition.partition_by,
                    description=definition.comment,
                    configuration=properties,
                    storage_options=self._options(),
                    raise_if_key_not_exists=False,
                )
            elif _format_of(delta := self.table(table)) < FORMAT_VERSION:
                present = {field.name for field in delta.schema().fields}
                if missing := [field for field in schema.fields if field.name not in present]:
                    delta.alter.add_columns(missing)
                delta.alter.set_table_properties(properties, raise_if_not_exists=False)

    def path(self, table: str) -> str:
        return self.store.uri(table)

    @property
    def reports(self) -> Path:
        """Pictures and pages are for opening, so those of a lake on S3 go to the current folder."""
        return Path(self.root if self.store.is_local else ".", "reports")

    def has(self, table: str) -> bool:
        try:
            log = self.store.entries(f"{table}/_delta_log")
        except UserError:
            raise
        except Exception as error:  # botocore's errors are no OSError.
            raise UserError(f"lake: {self.root} cannot be read: {error}") from None
        return any(name.endswith(".json") for name in log)

    def table(self, table: str, version: int | None = None) -> DeltaTable:
        try:
            delta = DeltaTable(self.path(table), version, self._options())
        except TableNotFoundError:
            raise UserError(f"{self.path(table)} is missing; run `relpipe build-bags`") from None
        if not _format_of(delta):
            raise UserError(f"{self.path(table)} is not a relpipe table; choose another lake")
        if _format_of(delta) > FORMAT_VERSION:
            raise UserError(
                f"{self.path(table)} has format version {_format_of(delta)}; upgrade relpipe"
            )
        if delta.protocol().min_reader_version > 1:  # Its files alone would then mislead.
            raise UserError(
                f"{self.path(table)} was given deletion vectors or column mapping; drop the feature"
            )
        return delta

    def version(self, table: str) -> int:
        return self.table(table).version()

    def notes(self, table: str, version: int) -> dict[str, str]:
        """What the stage that last wrote the table, up to `version`, noted in its commit."""
        for commit in self.table(table).history():
            if commit["version"] <= version and "userMetadata" in commit:
                return json.loads(commit["userMetadata"])
        return {}

    def name_index(self) -> Path:
        """The newest, on this machine."""
        name = self.notes("examples", self.version("examples"))["name_index"]
        return self.store.local(f"indexes/{name}")

    def files(
        self, table: str, version: int | None = None, partition: str | None = None
    ) -> list[DataFile]:
        """The Parquet files of one version. The folder also holds those of other versions."""
        delta = self.table(table, version)
        if not delta.file_uris():
            return []
        added = delta.get_add_actions(flatten=True)
        paths, sizes, rows = (added[c].to_pylist() for c in ("path", "size_bytes", "num_records"))
        by = delta.metadata().partition_columns
        values = added[f"partition.{by[0]}"].to_pylist() if by else [None] * len(paths)
        files = map(DataFile, map(unquote, paths), sizes, rows, values)
        return sorted(file for file in files if partition in (None, file.partition))

    def parquet(self, table: str, file: DataFile) -> Any:
        import pyarrow.parquet as pq  # Kept out of `relpipe sql`'s start-up.

        name = f"{table}/{file.path}"
        stream = self.store.open(name)
        stream.seek(-8, os.SEEK_END)
        stream.seek(-8 - int.from_bytes(stream.read(4), "little"), os.SEEK_END)
        # delta-rs notes string views in the footer, which pyarrow 14 refuses. So hide that note.
        footer = stream.read().replace(b"ARROW:schema", b"ARROW:hidden")
        if self.store.is_local:
            stream.close()
        return pq.ParquetFile(
            self.store.uri(name) if self.store.is_local else stream,
            metadata=pq.read_metadata(BytesIO(footer)),
        )

    def append(self, table: str, row: dict[str, Any]) -> None:
        import pyarrow as pa

        delta = self.table(table)
        schema = pa.schema(
            pa.field(field.name, _arrow_type(field.type.type)) for field in delta.schema().fields
        )
        write_deltalake(delta, pa.Table.from_pylist([row], schema), mode="append")

    def _options(self) -> dict[str, str]:
        """delta-rs takes the rest from the environment."""
        is_plain = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://")
        return {"allow_http": "true"} if is_plain and not self.store.is_local else {}


def _format_of(delta: DeltaTable) -> int:
    return int(delta.metadata().configuration.get(_VERSION_PROPERTY, 0))


def _arrow_type(name: str) -> "pa.DataType":
    import pyarrow as pa

    return pa.timestamp("us", "UTC") if name == "timestamp" else pa.type_for_alias(name)
