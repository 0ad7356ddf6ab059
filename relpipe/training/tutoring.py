"""Setting the checker to teach a model: fetching it, and storing what it said."""

from io import BytesIO

import pyarrow.parquet as pq

from relpipe.checker import keeping
from relpipe.checker.choosing import Checker, given_phrases
from relpipe.checker.memory import Remembering
from relpipe.config import Config
from relpipe.lake import registry
from relpipe.lake.query import all_rows, query
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.devices import best_device
from relpipe.models.model import Card, Model
from relpipe.progress import Progress
from relpipe.training.examples import Examples
from relpipe.training.lesson import Lesson, prepare_lesson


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
        sentences = self.lake.state.tables.get("sentences")
        source = self.lake.state.examples
        text = sentences and source and sentences.contents.get(source.corpus)
        return self.checker and [self.checker.name, self.phrases, self.settings.budget, text]

    def relations(self) -> list[str]:
        """Those that it can teach with no triple."""
        return list(self.phrases) if self.checker else []

    def teach(self, model: Model, examples: Examples, folder: Store) -> Lesson:
        """The phrases go on the model's card, and the answers in `folder`."""
        assert self.checker
        ask = Remembering(
            self.checker.name, self.checker.load(self.device), self._stored(), self.progress
        )
        names = dict(query(self.lake, "SELECT entity_id, name FROM entities").rows)
        has_new = self.lake.has("sightings") and bool(self.lake.files("sightings"))
        budget = self.settings.budget
        lesson = prepare_lesson(examples, model, self.phrases, names, ask, budget, has_new)
        model.card.checker, model.card.phrases = self.checker.kept, lesson.phrases
        folder.write(registry.CHECKS_FILE, ask.as_parquet())
        confirmed = sum(lesson.labels.values())
        self.progress.note(
            f"The checker read {ask.n_read:,} new sentences. Of the facts that the KB lacks, "
            f"it confirmed {confirmed:,} and refused {len(lesson.labels) - confirmed:,}"
        )
        if lesson.finds:
            pq.write_table(lesson.finds.pairs, content := BytesIO())
            folder.write(registry.TRAINED_PAIRS_FILE, content.getvalue())
            found = ", ".join(f"{name} {n:,}" for name, n in lesson.finds.n_confirmed.items())
            self.progress.note(f"It found further examples in the corpus: {found}")
        return lesson

    def _stored(self) -> list[pq.ParquetFile]:
        files = self.lake.files("checks") if self.lake.has("checks") else []
        stored = [self.lake.parquet("checks", file) for file in files]
        if self._holder and (self._holder / registry.CHECKS_FILE).exists():
            stored.append(pq.ParquetFile(self._holder / registry.CHECKS_FILE))
        return stored
