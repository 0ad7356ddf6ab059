"""Reading the lake's Delta tables through delta-rs, which needs no Java and starts at once."""

import os
from contextlib import AbstractContextManager
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import TableNotFoundError

from relpipe import s3
from relpipe.errors import UserError
from relpipe.lake import locks, migrations
from relpipe.lake.commits import Origin, commits_since
from relpipe.lake.ownership import require_empty
from relpipe.lake.schemas import VERSIONED, arrow_schema
from relpipe.lake.state import STATE_FILE, State
from relpipe.lake.store import Store


class DataFile(NamedTuple):
    path: str  # within its table's folder
    size: int
    rows: int
    partition: str | None


class Lake:
    """Shows the tables as one finished run left them: the last before they were first read."""

    def __init__(self, location: str | Path) -> None:
        self.root = str(location).rstrip("/")
        if "://" in self.root and not self.root.startswith("s3://"):
            raise UserError("lake: must be a folder, or s3://BUCKET/PREFIX")
        if unfit := set(self.root) & set("[]|"):
            raise UserError(f"lake: {self.root}: Delta cannot have {min(unfit)} in a path")
        self.store = Store(self.root)

    @classmethod
    def open(cls, location: str) -> Lake:
        """Open it without upgrading it, which needs no right to write."""
        lake = cls(location)
        if not lake.has("runs"):
            raise UserError(f"{location} holds no lake yet; run `relpipe build-bags` first")
        return lake

    @classmethod
    def upgraded(cls, location: str, create: bool = False) -> Lake:
        """Open it with every table and column of this release."""
        lake = cls(location) if create else cls.open(location)
        if (
            not lake.has("runs")
            or migrations.format_of(lake.latest("runs")) < migrations.FORMAT_VERSION
        ):
            try:
                if not lake.has("runs"):
                    require_empty(lake.store)
                with lake.writing():
                    migrations.upgrade_tables(lake)
            except OSError as error:
                raise UserError(f"lake: {location} cannot be written: {error}") from None
        return lake

    def writing(self) -> AbstractContextManager[locks.Confirm]:
        """Keep other writers of the tables out."""
        refusal = f"another run is writing to {self.root}; try again when it has ended"
        return locks.held(self.store, ".lock", refusal)

    @cached_property
    def state(self) -> State:
        stored = self.store.read(STATE_FILE)
        return State.model_validate_json(stored) if stored else migrations.earlier_state(self)

    def reload(self) -> State:
        vars(self).pop("state", None)
        return self.state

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

    def latest(self, table: str) -> DeltaTable:
        """Including the commits of a run that has not finished."""
        try:
            delta = DeltaTable(self.path(table), storage_options=self.storage_options)
        except TableNotFoundError:
            raise UserError(f"{self.path(table)} is missing; run `relpipe build-bags`") from None
        migrations.require_readable(delta, self.path(table))
        return delta

    def table(self, table: str, version: int | None = None) -> DeltaTable:
        """By default the published version, with what other programs have done to it since."""
        known = self.state.tables.get(table) if table in VERSIONED else None
        delta = self.latest(table)
        if version is None and known:
            commits = commits_since(known, delta)
            version = next((c.version - 1 for c in commits if c.origin is Origin.RUN), None)
        if version not in (None, delta.version()):
            delta.load_as_version(version)
        return delta

    def version(self, table: str) -> int:
        return self.table(table).version()

    def name_index(self) -> Path:
        """A copy of the current name index on this machine."""
        if not self.state.name_index:
            raise UserError(f"{self.root} has no name index; run `relpipe build-bags` first")
        return self.store.local(f"indexes/{self.state.name_index}")

    def files(
        self, table: str, version: int | None = None, partition: str | None = None
    ) -> list[DataFile]:
        """List the Parquet files of one version. The folder also holds other versions' files."""
        delta = self.table(table, version)
        if not delta.file_uris():
            return []
        added = delta.get_add_actions(flatten=True)
        paths, sizes, rows = (added[c].to_pylist() for c in ("path", "size_bytes", "num_records"))
        by = delta.metadata().partition_columns
        values = added[f"partition.{by[0]}"].to_pylist() if by else [None] * len(paths)
        files = map(DataFile, map(unquote, paths), sizes, rows, values, strict=True)
        return sorted(file for file in files if partition in (None, file.partition))

    def partitions(self, table: str) -> list[str]:
        return sorted({file.partition for file in self.files(table) if file.partition})

    def parquet(self, table: str, file: DataFile) -> Any:
        import pyarrow.parquet as pq  # Kept out of `relpipe sql`'s start-up.

        name = f"{table}/{file.path}"
        stream = self.store.open(name)
        stream.seek(-8, os.SEEK_END)
        stream.seek(-8 - int.from_bytes(stream.read(4), "little"), os.SEEK_END)
        # delta-rs notes string views in the footer, and few Arrow kernels take them. So hide that.
        footer = stream.read().replace(b"ARROW:schema", b"ARROW:hidden")
        if self.store.is_local:
            stream.close()
        return pq.ParquetFile(
            self.store.uri(name) if self.store.is_local else stream,
            metadata=pq.read_metadata(BytesIO(footer)),
        )

    def append(self, table: str, row: dict[str, Any]) -> None:
        import pyarrow as pa

        delta = self.latest(table)
        stored = {field.name for field in delta.schema().fields}  # An older format has fewer.
        schema = pa.schema(field for field in arrow_schema(table) if field.name in stored)
        write_deltalake(delta, pa.Table.from_pylist([row], schema), mode="append")

    @property
    def storage_options(self) -> dict[str, str]:
        return s3.delta_options(self.root)
