"""Making users' text safe to print."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A terminal would obey the escape sequences in a corpus."""
    return _CONTROL.sub(" ", text)
