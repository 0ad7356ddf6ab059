"""Putting JARs on the class path of a JVM that is already running.

Under `spark-submit` it is too late for `spark.jars.packages`, so every entry point does this.
"""

import hashlib
import os
import shutil
import tempfile
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from relpipe.errors import UserError
from relpipe.progress import Progress

_MAVEN_CENTRAL = "https://repo1.maven.org/maven2"
_LOADED_PROPERTY = "relpipe.jars"


class Library(NamedTuple):
    name: str
    class_file: str  # one that shows whether the JVM has the library
    sha256: dict[str, str]  # of each JAR, by its Maven folder


DELTA = Library(
    "Delta Lake",
    "io/delta/sql/DeltaSparkSessionExtension.class",
    {
        "io/delta/delta-spark_4.3_2.13/4.5.0": (
            "2b764b00df8992ed9443aa7bd2a22c8de3ac09678ffa5b64875fa5f7fbbe8f14"
        ),
        "io/delta/delta-storage/4.5.0": (
            "995fb0ddb2b4bcbde287abe5094d75fb460df5b3e343e2a7bb2accd6b838a25e"
        ),
    },
)
S3A = Library(
    "Hadoop's S3 connector (690 MB)",
    "org/apache/hadoop/fs/s3a/S3AFileSystem.class",
    {
        "org/apache/hadoop/hadoop-aws/3.5.0": (
            "66bd9eefb938b1a1657487324b63c13df2d8b17164a1dd24e0ef37b905bc5baa"
        ),
        "software/amazon/awssdk/bundle/2.35.4": (
            "db4b55f24ad1b4e70f17eb1717a4de76a8dadc5a27d764be7c44ff67b2c1c677"
        ),
        "software/amazon/s3/analyticsaccelerator/analyticsaccelerator-s3/1.3.1": (
            "4959a9747cbb479c73c3ffbcd479bee5b014f8b2880994585a8693fb9d24675e"
        ),
    },
)


def needed_for(location: str) -> list[Library]:
    """What Spark needs to reach a lake there."""
    return [DELTA, S3A] if location.startswith("s3://") else [DELTA]


def has(jvm: Any, library: Library) -> bool:
    return bool(_loader(jvm).getResource(library.class_file))


def load(
    jvm: Any, libraries: Sequence[Library], own_jars: Sequence[str], progress: Progress
) -> list[str]:
    """Load what the JVM lacks, and return the JARs that executors then need too."""
    # The JVM outlives a session, but a later session's executors start afresh.
    loaded = jvm.java.lang.System.getProperty(_LOADED_PROPERTY, "").split()

    def add(jars: Sequence[Path]) -> None:
        for jar in jars:
            if not jar.is_file():
                raise UserError(f"spark.jars: no file at {jar}")
            if jar.as_uri() not in loaded:
                _loader(jvm).addURL(jvm.java.io.File(str(jar)).toURI().toURL())
                loaded.append(jar.as_uri())

    add([Path(jar) for jar in own_jars])
    for library in libraries:
        if not has(jvm, library):
            add(fetch(library, progress))
    jvm.java.lang.System.setProperty(_LOADED_PROPERTY, " ".join(loaded))
    return loaded


def _loader(jvm: Any) -> Any:
    return jvm.java.lang.Thread.currentThread().getContextClassLoader()


def fetch(library: Library, progress: Progress) -> list[Path]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "relpipe" / "jars"
    jars = {at: cache / f"{'-'.join(at.split('/')[-2:])}.jar" for at in library.sha256}
    missing = [folder for folder, jar in jars.items() if not jar.exists()]
    if missing:
        progress.note(f"Fetching {library.name} from Maven Central into {cache}, once")
    for folder in missing:
        url = f"{_MAVEN_CENTRAL}/{folder}/{jars[folder].name}"
        _download(url, library.sha256[folder], jars[folder])
    return list(jars.values())


def _download(url: str, sha256: str, jar: Path) -> None:
    try:
        jar.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=jar.parent) as folder:
            partial = Path(folder, jar.name)
            with urllib.request.urlopen(url, timeout=120) as response, partial.open("w+b") as file:
                shutil.copyfileobj(response, file)
                file.seek(0)
                if hashlib.file_digest(file, "sha256").hexdigest() != sha256:
                    raise OSError("its checksum is wrong")
            partial.replace(jar)
    except OSError as error:
        advice = "if this machine is offline, list your copy under spark.jars"
        raise UserError(f"{url} could not be fetched ({error}); {advice}") from None
