"""Getting files, and relpipe itself, to Spark's executors without a shared disk."""

import hashlib
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import SparkSession

from relpipe.engines.connect import is_remote

_sent: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()


class Shipped:
    """A file that Spark copies once to each executor. Different contents need different names."""

    def __init__(self, spark: SparkSession, file: Path) -> None:
        self.name = file.name
        if self.name not in _names_sent(spark):
            if is_remote(spark):
                spark.addArtifact(file.as_uri(), file=True)
            else:
                spark.sparkContext.addFile(file.as_uri())
            _names_sent(spark).add(self.name)

    def local_path(self) -> str:
        return SparkFiles.get(self.name)


def ship_package(spark: SparkSession) -> None:
    """Send relpipe to the executors, unless they have the same code: its kernels stay compiled."""
    if not is_remote(spark) and str(spark.sparkContext.master).startswith("local"):
        return
    read_version = _version_reader()
    name = f"relpipe-{read_version()}.zip"
    if name in _names_sent(spark):
        return

    def ask(_: object) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"name": [f"relpipe-{read_version()}.zip"]})

    if spark.range(1, numPartitions=1).mapInArrow(ask, "name string").collect()[0][0] != name:
        # Spark unpacks it on Python's path. Inside a zip file, numba's cache would need a home.
        archive = f"{_zipped(name).as_uri()}#relpipe"
        if is_remote(spark):
            spark.addArtifact(archive, archive=True)
        else:
            spark.sparkContext.addArchive(archive)
    _names_sent(spark).add(name)


def _names_sent(spark: SparkSession) -> set[str]:
    return _sent.setdefault(spark if is_remote(spark) else spark.sparkContext, set())


def _zipped(name: str) -> Path:
    package, archive = Path(__file__).parent.parent, Path(_lasting_folder().name, name)
    with suppress(FileExistsError), zipfile.ZipFile(archive, "x") as zipped:
        for file in package.rglob("*.*"):
            if file.parent.name != "__pycache__":
                zipped.write(file, file.relative_to(package))
    return archive


@cache
def _lasting_folder() -> tempfile.TemporaryDirectory[str]:
    """An executor that starts late still fetches the archive from here."""
    return tempfile.TemporaryDirectory(prefix="relpipe-")


def _version_reader() -> Callable[[], str | None]:
    """Return a function that hashes the installed relpipe's source, or returns None without one.

    It is an inner function so that Spark pickles it by value, and it runs where relpipe is missing.
    """

    def read_version() -> str | None:
        found = find_spec("relpipe")
        if not (found and found.origin):
            return None
        sources = sorted(Path(found.origin).parent.rglob("*.py"))
        return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]

    return read_version
