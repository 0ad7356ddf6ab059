"""Why: how far one fact got, and what stopped it. It needs neither Spark nor Ray."""

from typing import Any

from relpipe.config import Config
from relpipe.facts.why import Inquiry
from relpipe.lake.tables import Lake


def why(config: Config, head: str, relation: str, tail: str) -> dict[str, Any]:
    """`head` and `tail` are ids or names."""
    return Inquiry(Lake.open(config.lake), config).answer(head, relation, tail)
