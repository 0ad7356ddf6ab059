"""What the last finished run published: the tables' versions, and what they were made from."""

from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from relpipe.config import Score

STATE_FILE = "published.json"


class TableState(BaseModel):
    id: str  # Delta's own, which tells a table from one made later in the same folder
    version: int
    contents: dict[str, str] = {}  # a fingerprint of each partition's rows


class Step(BaseModel):
    """A piece of work that is skipped while its inputs stay the same."""

    inputs: dict[str, str] = {}  # fingerprints by name; empty if the work must be redone
    counts: dict[str, Any] = {}
    changed: set[str] = Field(set(), exclude=True)  # the inputs that differ in this run


class ExampleSource(BaseModel):
    corpus: str
    kind: str = "bags"
    na_label: str = "NA"


class Scoring(NamedTuple):
    run_id: str
    model_id: str
    settings: Score


class State(BaseModel):
    release: str = ""
    tables: dict[str, TableState] = {}
    steps: dict[str, Step] = {}
    name_index: str | None = None  # a file in `indexes`
    ner_commits: dict[str, str] = {}  # for a value of `linker.ner`, its model as id@commit
    examples: ExampleSource | None = None
    scoring: Scoring | None = None

    def forget(self, *steps: str) -> None:
        """Make these steps run again. Their counts stay, for the guard on shrinking input."""
        for name in self.steps.keys() & steps:
            self.steps[name].inputs = {}

    def is_done(self, step: str) -> bool:
        return bool(self.steps.get(step, Step()).inputs)
