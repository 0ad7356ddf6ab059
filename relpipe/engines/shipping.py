"""Getting files, and relpipe itself, to Spark's executors without a shared disk."""

import hashlib
import tempfile
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession


class Shipped:
    """A file that Spark copies once to each executor. Different contents need different names."""

    def __init__(self, spark: SparkSession, file: Path) -> None:
        self.name = file.name
        if not Path(self.local_path()).exists():
            spark.sparkContext.addFile(file.as_uri())

    def local_path(self) -> str:
        return SparkFiles.get(self.name)


def ship_package(spark: SparkSession) -> None:
    """Send relpipe to the executors, unless they have the same code: its kernels stay compiled."""
    context, version_of = spark.sparkContext, _version_reader()
    version = version_of(None)
    name = f"relpipe-{version}.zip"
    if str(context.master).startswith("local") or Path(SparkFiles.get(name)).exists():
        return
    if context.parallelize([0], 1).map(version_of).collect() == [version]:
        return
    package = Path(__file__).parent.parent
    archive = Path(tempfile.mkdtemp(dir=context._temp_dir), name)  # Spark deletes that folder.
    with zipfile.ZipFile(archive, "w") as zipped:
        for file in package.rglob("*.py"):
            zipped.write(file, file.relative_to(package.parent))
    context.addPyFile(str(archive))


def _version_reader() -> Callable[[object], str | None]:
    """Return a function that hashes the installed relpipe's source, or returns None without one.

    It is an inner function so that Spark pickles it by value, and it runs where relpipe is missing.
    """

    def version_of(_: object) -> str | None:
        found = find_spec("relpipe")
        if not (found and found.origin):
            return None
        sources = sorted(Path(found.origin).parent.rglob("*.py"))
        return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]

    return version_of
