"""Everything that happens on the driver before the workers start."""

from itertools import islice
from pathlib import Path

import torch

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.models.model import Card, Model
from relpipe.models.presets import settings_of
from relpipe.training.examples import Examples, featurised
from relpipe.training.plan import Plan, Shard
from relpipe.training.shards import write_shards
from relpipe.training.word_table import initial_words

_BATCH_BAGS = 4096
_MAX_VALIDATION_BAGS = 50 * _BATCH_BAGS  # A random sample, since the table's order is shuffled.


def untrained_model(examples: Examples, config: Config, model_id: str) -> Model:
    settings, n_bags = settings_of(config), examples.count("train")
    if n_bags == 0:
        raise UserError(f"{examples.lake.root} has no bags; run `relpipe build-bags` first")
    if n_bags < config.train.workers:
        raise UserError(f"train.workers is {config.train.workers}, but there are {n_bags} bags")
    torch.manual_seed(config.seed)
    featuriser, words = initial_words(examples, settings, config.model.vectors)
    card = Card(
        model_id=model_id,
        preset=config.model.name,
        settings=settings.model_copy(update={"word_dim": words.shape[1]}),
        relations=examples.relations("train"),
        name_index=examples.lake.notes("examples", examples.version)["name_index"],
        examples_version=examples.version,
    )
    return Model.untrained(card, featuriser, words)


def export_plan(examples: Examples, model: Model, config: Config, folder: Path) -> Plan:
    def export(split: str, max_batches: int | None = None) -> list[Shard]:
        batches = islice(examples.batches(split, size=_BATCH_BAGS), max_batches)
        bags = (featurised(batch, model.featuriser, model.card.relations) for batch in batches)
        return write_shards(bags, folder / split, config.train.workers)

    model.save(folder / "initial")
    return Plan(
        initial_model=folder / "initial",
        train=export("train"),
        valid=export("valid", _MAX_VALIDATION_BAGS // _BATCH_BAGS),
        seed=config.seed,
        patience=config.train.patience,
    )
