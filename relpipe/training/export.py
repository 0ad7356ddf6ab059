"""Everything that happens on the driver before the workers start."""

from itertools import islice
from pathlib import Path

import pyarrow as pa
import torch

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.models.batch import Bags
from relpipe.models.featuriser import Featuriser
from relpipe.models.model import Card, Model
from relpipe.models.presets import is_hugging_face, settings_of, vector_source
from relpipe.progress import SILENT, Progress
from relpipe.training.examples import Examples, featurised
from relpipe.training.plan import Plan, Shard
from relpipe.training.shards import write_shards
from relpipe.training.word_table import initial_words

_BATCH_BAGS = 4096
_MAX_VALIDATION_BAGS = 50 * _BATCH_BAGS  # A random sample, since the table's order is shuffled.


def untrained_model(
    examples: Examples, config: Config, model_id: str, progress: Progress = SILENT
) -> Model:
    settings, n_bags = settings_of(config), examples.count("train")
    if n_bags == 0:
        raise UserError(f"{examples.lake.root} has no bags; run `relpipe build-bags` first")
    if n_bags < config.train.workers:
        raise UserError(f"train.workers is {config.train.workers}, but there are {n_bags} bags")
    torch.manual_seed(config.seed)
    source, pretrained = vector_source(config), None
    featuriser: Featuriser
    if is_hugging_face(source):
        from relpipe.training.hugging_face import Pretrained  # an optional extra

        pretrained = Pretrained(source, progress)
        featuriser, words = (
            pretrained.featuriser(),
            pretrained.words(settings),
        )
        settings = settings.model_copy(update=pretrained.settings(settings))
    else:
        featuriser, words = initial_words(examples, settings, source, config.seed)
    card = Card(
        model_id=model_id,
        preset=config.model.name,
        settings=settings.model_copy(update={"word_dim": words.shape[1]}),
        relations=examples.relations("train"),
        name_index=examples.lake.notes("examples", examples.version)["name_index"],
        examples_version=examples.version,
    )
    model = Model.untrained(card, featuriser, words)
    if pretrained and settings.transformer:
        pretrained.copy_into(model.network.fine_encoder["transformer"])
    return model


def export_plan(
    examples: Examples, model: Model, config: Config, folder: Path, teacher: Model | None = None
) -> Plan:
    def export(split: str, max_batches: int | None = None) -> list[Shard]:
        def bags_of(batch: pa.RecordBatch) -> Bags:
            bags = featurised(batch, model.featuriser, model.card.relations)
            return _taught(bags, batch, model, teacher) if teacher and split == "train" else bags

        batches = islice(examples.batches(split, size=_BATCH_BAGS), max_batches)
        return write_shards(map(bags_of, batches), folder / split, config.train.workers)

    model.save(folder / "initial")
    return Plan(
        initial_model=folder / "initial",
        train=export("train"),
        valid=export("valid", _MAX_VALIDATION_BAGS // _BATCH_BAGS),
        seed=config.seed,
        patience=config.train.patience,
    )


def _taught(bags: Bags, batch: pa.RecordBatch, student: Model, teacher: Model) -> Bags:
    """Distillation: the labels move towards the teacher's scores."""
    if teacher.card.relations != student.card.relations:
        raise UserError(f"model.teacher: {teacher.card.model_id} was trained on other relations")
    scores = teacher.score(featurised(batch, teacher.featuriser, [])).clip(min=0)
    weight = student.card.settings.teacher_weight
    return bags._replace(labels=(1 - weight) * bags.labels + weight * scores)
