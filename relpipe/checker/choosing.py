"""Which checker a config and a model call for, and the phrases to ask it with."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import torch

from relpipe.checker import keeping, wording
from relpipe.checker.questions import Ask
from relpipe.checker.server import Server
from relpipe.config import Config
from relpipe.lake.store import Store
from relpipe.models.model import KeptChecker


class Checker:
    """A server or a kept model. Neither is reached before it is needed."""

    def __init__(self, config: Config, kept: KeptChecker | None, store: Store) -> None:
        self.settings, self.store = config.checker, store
        self.kept = None if config.checker.url else kept

    @classmethod
    def of(cls, config: Config, kept: KeptChecker | None, store: Store) -> Checker | None:
        """A server is asked only while the config names it, whatever a model was trained with."""
        is_on = config.checker.url or (kept and config.checker.model != "none")
        return cls(config, kept, store) if is_on and config.kind == "bags" else None

    @cached_property
    def name(self) -> str:
        """Its answers are stored under this."""
        return self.kept.digest if self.kept else Server(self.settings).model

    def load(self, device: torch.device) -> Ask:
        if self.kept:
            return keeping.load(keeping.local_files(self.kept, self.store), device)
        return Server(self.settings)


def given_phrases(config: Config, listed: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """The user's: from the config, or else from `listed`, the rows of the table `relations`."""
    phrases = {row["relation"]: row["phrase"] for row in listed if row["phrase"]}
    return phrases | {name: each.phrase for name, each in config.relations.items() if each.phrase}


def phrases_for(relations: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
    """A relation with no `known` phrase gets the likeliest reading of its name, if it has one."""
    found = {name: known.get(name) or next(iter(wording.from_name(name)), "") for name in relations}
    return {name: phrase for name, phrase in found.items() if phrase}
