"""The exception for errors that users should read, and redaction of credentials."""

import os
import re
from collections.abc import Mapping

_IN_URIS = re.compile(
    r"(?<=://)[^/\s\"]*@"
    r"|(?<=[?&;])[\w.-]*(?:sig|token|credential|key|pass|pwd|secret|auth)[\w.-]*=[^&\s\"]+",
    re.I,
)
_SECRET_NAME = re.compile(r"secret|password|token|(access|api|account).key", re.IGNORECASE)
_SHORTEST_SECRET = 8  # A shorter value, such as "true", would blank out ordinary words.


class UserError(Exception):
    """A bad config or input. Its message names the file, line and cause; the CLI exits with 2."""


def without_uri_secrets(text: str) -> str:
    return _IN_URIS.sub("", text)


def without_secrets(text: str, settings: Mapping[str, object] | None = None) -> str:
    """Return `text` without credentials from URIs, environment variables or `settings`."""
    for name, value in (*os.environ.items(), *(settings or {}).items()):
        if _SECRET_NAME.search(name) and len(str(value)) >= _SHORTEST_SECRET:
            text = text.replace(str(value), "***")
    return without_uri_secrets(text)
