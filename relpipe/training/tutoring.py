"""Setting the checker to teach a model: fetching it, and storing what it said."""

import pyarrow.parquet as pq

from relpipe.checker import keeping
from relpipe.checker.choosing import Checker, given_phrases
from relpipe.checker.memory import Remembering
from relpipe.config import Config
from relpipe.facts.traits import Fact
from relpipe.lake import registry
from relpipe.lake.query import all_rows, query
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.devices import best_device
from relpipe.models.model import Card, Model
from relpipe.progress import Progress
from relpipe.training.examples import Examples
from relpipe.training.lesson import prepare_lesson


class Tutor:
    def __init__(self, lake: Lake, config: Config, progress: Progress) -> None:
        self.lake, self.settings, self.progress = lake, config.checker, progress
        self.phrases, self._holder = given_phrases(config, all_rows(lake, "relations")), None
        if registry.current(lake):
            self._holder = registry.model_folder(lake)
        self.device = best_device(config.training_device)
        kept = None
        if config.kind == "bags" and not self.settings.url and self.settings.model != "none":
            earlier = Card.load(self._holder).checker if self._holder else None
            kept = keeping.keep(self.settings.model, lake.store, earlier, progress)
        self.checker = Checker.of(config, kept, lake.store)

    def recipe(self) -> object:
        """What its teaching depends on."""
        return self.checker and [self.checker.name, self.phrases, self.settings.budget]

    def teach(self, model: Model, examples: Examples, folder: Store) -> dict[Fact, bool]:
        """Gives labels. The phrases go on the model's card, and the answers in `folder`."""
        assert self.checker
        ask = Remembering(
            self.checker.name, self.checker.load(self.device), self._stored(), self.progress
        )
        named = "SELECT entity_id, name FROM entities WHERE entity_id IN (SELECT {} FROM examples)"
        names = dict(
            query(self.lake, " UNION ".join(map(named.format, ("head_id", "tail_id")))).rows
        )
        lesson = prepare_lesson(examples, model, self.phrases, names, ask, self.settings.budget)
        model.card.checker, model.card.phrases = self.checker.kept, lesson.phrases
        folder.write(registry.CHECKS_FILE, ask.as_parquet())
        confirmed = sum(lesson.labels.values())
        self.progress.note(
            f"The checker read {ask.n_read:,} new sentences. Of the facts that the KB lacks, "
            f"it confirmed {confirmed:,} and refused {len(lesson.labels) - confirmed:,}"
        )
        return lesson.labels

    def _stored(self) -> list[pq.ParquetFile]:
        files = self.lake.files("checks") if self.lake.has("checks") else []
        stored = [self.lake.parquet("checks", file) for file in files]
        if self._holder and (self._holder / registry.CHECKS_FILE).exists():
            stored.append(pq.ParquetFile(self._holder / registry.CHECKS_FILE))
        return stored
