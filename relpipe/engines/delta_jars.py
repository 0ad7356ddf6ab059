"""Putting Delta's JARs on the class path of a JVM that is already running.

Under `spark-submit` it is too late for `spark.jars.packages`, so every entry point does this.
"""

import hashlib
import os
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

from relpipe.errors import UserError
from relpipe.progress import Progress

_MAVEN_CENTRAL = "https://repo1.maven.org/maven2"
_LOADED_PROPERTY = "relpipe.delta.jars"
_VERSION = "4.4.1"
_SHA256 = {
    "delta-spark_4.0_2.13": "d0766b4b0ace348dca7a5851418767e1eea170c7303c4771cda2934f49627ce8",
    "delta-storage": "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f",
}


def load_delta(jvm: Any, own_jars: list[str] | None, progress: Progress) -> list[str]:
    """Load Delta unless the JVM has it, and give the JARs that executors then need too."""
    loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    if loader.getResource("io/delta/sql/DeltaSparkSessionExtension.class"):
        # The JVM outlives a session, but a later session's executors start without Delta.
        return jvm.java.lang.System.getProperty(_LOADED_PROPERTY, "").split()
    jars = [Path(jar) for jar in own_jars] if own_jars else _cached_jars(progress)
    for jar in jars:
        if not jar.is_file():
            raise UserError(f"spark.jars: no file at {jar}")
        loader.addURL(jvm.java.io.File(str(jar)).toURI().toURL())
    uris = [jar.as_uri() for jar in jars]
    jvm.java.lang.System.setProperty(_LOADED_PROPERTY, " ".join(uris))
    return uris


def _cached_jars(progress: Progress) -> list[Path]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "relpipe" / "jars"
    jars = {artifact: cache / f"{artifact}-{_VERSION}.jar" for artifact in _SHA256}
    missing = [artifact for artifact, jar in jars.items() if not jar.exists()]
    if missing:
        progress.note(f"Fetching Delta Lake's JARs from Maven Central into {cache}, once")
    for artifact in missing:
        _download(artifact, jars[artifact])
    return list(jars.values())


def _download(artifact: str, jar: Path) -> None:
    url = f"{_MAVEN_CENTRAL}/io/delta/{artifact}/{_VERSION}/{jar.name}"
    try:
        with urllib.request.urlopen(url, timeout=120) as response:
            content = response.read()
        if hashlib.sha256(content).hexdigest() != _SHA256[artifact]:
            raise OSError("its checksum is wrong")
        jar.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=jar.parent, delete=False) as partial:
            partial.write(content)
        Path(partial.name).replace(jar)
    except OSError as error:
        advice = "if this machine is offline, list Delta's JARs under spark.jars"
        raise UserError(f"{url} could not be fetched ({error}); {advice}") from None
