"""Extract: the facts in one piece of raw text, without Spark or Ray."""

from typing import Any

from relpipe.config import Config
from relpipe.facts.extractor import Extractor


def extract(config: Config, text: str) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Rows with the columns of `facts`, and the mentions that were linked."""
    extractor = Extractor(config)
    return extractor(text), extractor.mentions(text)
