"""From a text corpus and a knowledge base to new facts with evidence."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from relpipe.caches import find_room_for_kernels
from relpipe.errors import UserError

if TYPE_CHECKING:
    from relpipe.api import Pipeline

__all__ = ["Pipeline", "UserError"]

# OpenMP's threads spin for milliseconds between kernels. If any other process wants a core,
# that makes training many times slower. The setting is read once, when torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
find_room_for_kernels()


def __getattr__(name: str) -> Any:
    """The engines take seconds to import, and most commands need none of them."""
    if name == "Pipeline":
        return import_module("relpipe.api").Pipeline
    raise AttributeError(f"module 'relpipe' has no attribute {name!r}")
