"""The lake's Delta tables through delta-rs, which needs no Java and starts at once."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from deltalake import DeltaTable, Schema, write_deltalake

from relpipe.errors import UserError
from relpipe.lake.schemas import TABLES, table_schema

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 1
_VERSION_PROPERTY = "relpipe.format_version"


@dataclass(frozen=True)
class Lake:
    root: Path

    @classmethod
    def create(cls, location: str) -> "Lake":
        """Open a lake, first making the tables that it lacks."""
        lake = cls._at(location)
        for table in TABLES:
            if (lake.root / table / "_delta_log").is_dir():
                lake.table(table)
            else:
                lake._create_table(table)
        return lake

    @classmethod
    def open(cls, location: str) -> "Lake":
        if not (cls._at(location).root / "runs" / "_delta_log").is_dir():
            raise UserError(f"{location} holds no lake yet; run `relpipe build-bags` first")
        return cls._at(location)

    @classmethod
    def _at(cls, location: str) -> "Lake":
        if "://" in location:
            raise UserError(f"lake: {location}: the lake must be a local or mounted folder")
        return cls(Path(location))

    @property
    def indexes(self) -> Path:
        return self.root / "indexes"

    @property
    def models(self) -> Path:
        return self.root / "models"

    def scratch(self) -> TemporaryDirectory[str]:
        """A folder for one run's working files, which every machine that sees the lake sees."""
        return TemporaryDirectory(prefix="scratch-", dir=self.root, ignore_cleanup_errors=True)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers of the tables out. The system drops the lock if its holder dies."""
        with (self.root / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(
                    f"another run is writing to {self.root}; try again when it has ended"
                ) from None
            yield

    def path(self, table: str) -> str:
        return str(self.root / table)

    def table(self, table: str, version: int | None = None) -> DeltaTable:
        delta = DeltaTable(self.root / table, version)
        written = delta.metadata().configuration.get(_VERSION_PROPERTY)
        if written is None:
            raise UserError(f"{self.path(table)} is not a relpipe table; choose another lake")
        if int(written) > FORMAT_VERSION:
            raise UserError(f"{self.path(table)} has format version {written}; upgrade relpipe")
        return delta

    def version(self, table: str) -> int:
        return self.table(table).version()

    def notes(self, table: str, version: int) -> dict[str, str]:
        """What the stage that last wrote the table, up to `version`, noted in its commit."""
        for commit in self.table(table).history():
            if commit["version"] <= version and "userMetadata" in commit:
                return json.loads(commit["userMetadata"])
        return {}

    def files(self, table: str, version: int, **partition: str) -> list[str]:
        """The Parquet files of one version. The folder also holds those of other versions."""
        delta = self.table(table, version)
        wanted = " AND ".join(f"{column} = '{value}'" for column, value in partition.items())
        uris = delta.file_uris(file_pruning_predicate=wanted or None)
        return [uri if Path(uri).exists() else unquote(uri) for uri in uris]

    def append(self, table: str, row: dict[str, Any]) -> None:
        import pyarrow as pa  # Kept out of `relpipe sql`'s start-up.

        delta = self.table(table)
        schema = pa.schema(
            pa.field(field.name, _arrow_type(field.type.type)) for field in delta.schema().fields
        )
        rows = pa.Table.from_pylist([row], schema)
        write_deltalake(delta, rows, mode="append")

    def _create_table(self, table: str) -> None:
        schema, folder = table_schema(table), self.root / table
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"lake: {folder} cannot be made: {error.strerror}") from None
        DeltaTable.create(
            folder,
            Schema.from_json(json.dumps(schema.struct)),
            mode="ignore",
            partition_by=schema.partition_by,
            description=schema.comment,
            configuration={_VERSION_PROPERTY: str(FORMAT_VERSION)},
            raise_if_key_not_exists=False,
        )


def _arrow_type(name: str) -> "pa.DataType":
    import pyarrow as pa

    return pa.timestamp("us", "UTC") if name == "timestamp" else pa.type_for_alias(name)
