"""Preparing the untrained model and the shards on the driver, before the workers start."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np
import torch

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.facts.traits import Fact
from relpipe.formats.files import find_files, stamps
from relpipe.lake import registry
from relpipe.lake.store import Store, fingerprint
from relpipe.metrics.directions import are_directed, mirrored
from relpipe.models.batch import Bags, concatenate
from relpipe.models.featuriser import Featuriser
from relpipe.models.model import FORMAT_VERSION, Card, Model
from relpipe.models.presets import is_hugging_face, is_path, settings_of, vector_source
from relpipe.progress import SILENT, Progress
from relpipe.training.checkpoints import CHECKPOINT_VERSION, save_model
from relpipe.training.distillation import Teaching
from relpipe.training.examples import Examples, featurised
from relpipe.training.labels import negative_relations, relabelled
from relpipe.training.plan import INITIAL_MODEL, Plan
from relpipe.training.shards import write_shards
from relpipe.training.word_table import initial_words

_BATCH_BAGS = 4096
_MAX_VALIDATION_BAGS = 50 * _BATCH_BAGS  # A random sample, since the table's order is shuffled.


def training_name(examples: Examples, config: Config, *taught_by: object) -> str:
    """A folder of the lake, shared by two runs only if they would train the same model."""
    lake, model, source = examples.lake, config.model, vector_source(config)
    paths = [
        *(model.unlabelled.paths if model.unlabelled else []),
        *([source] if is_path(source) else []),
    ]
    return "training/" + fingerprint(
        [lake.files("examples", examples.version), FORMAT_VERSION, CHECKPOINT_VERSION],
        [config.preset, settings_of(config), config.seed, config.train.workers, source],
        [model.teacher and registry.resolve(lake, model.teacher), model.unlabelled],
        stamps(find_files(paths, "model")),
        taught_by,
    )


def untrained_model(
    examples: Examples, config: Config, progress: Progress = SILENT, phrased: Iterable[str] = ()
) -> Model:
    """The `phrased` relations need no example, as the checker will find some."""
    settings, n_bags = settings_of(config), examples.count("train")
    if n_bags == 0:
        raise UserError(f"{examples.lake.root} has no bags; run `relpipe build-bags` first")
    if n_bags < config.train.workers:
        raise UserError(f"train.workers is {config.train.workers}, but there are {n_bags} bags")
    examples.require_kind(config.kind)
    relations = examples.relations("train")
    from_phrases = sorted({*phrased} - {*relations}) if settings.has_unlabelled else []
    relations = sorted(relations + from_phrases)
    if settings.kind == "sentences" and are_directed(relations):
        relations = sorted({*relations, *map(mirrored, relations)})
    torch.manual_seed(config.seed)
    source, pretrained = vector_source(config), None
    featuriser: Featuriser
    if is_hugging_face(source):
        from relpipe.training.hugging_face import Pretrained  # slow to import

        pretrained = Pretrained(source, progress)
        featuriser, words = (
            pretrained.featuriser(),
            pretrained.words(settings),
        )
        settings = settings.model_copy(update=pretrained.settings(settings))
    else:
        featuriser, words = initial_words(examples, settings, source, config.seed)
    card = Card(
        model_id="untrained",
        preset=config.preset,
        settings=settings.model_copy(update={"word_dim": words.shape[1]}),
        relations=relations,
        na_label=examples.source.na_label,
        name_index=examples.lake.state.name_index or "",
        examples_version=examples.version,
        from_phrases=from_phrases,
        pretrained=pretrained.origin if pretrained else None,
        negative_relations=negative_relations(examples),
    )
    model = Model.untrained(card, featuriser, words)
    if pretrained and settings.transformer:
        pretrained.copy_into(model.network.fine_encoder["transformer"])
    return model


def export_plan(
    examples: Examples,
    model: Model,
    config: Config,
    folder: Store,
    teacher: Model | None = None,
    progress: Progress = SILENT,
    labels: Mapping[Fact, bool] | None = None,
    further: Bags | None = None,
) -> Plan:
    """`labels` say whether some facts that the KB lacks are true. `further` bags are mixed in."""
    teaching = Teaching(teacher, model) if teacher else None

    def bags_of(split: str) -> Iterator[Bags]:
        for batch in examples.batches(split, size=_BATCH_BAGS):
            bags = featurised(batch, model.featuriser, model.card.relations)
            if labels and split == "train":
                bags = relabelled(bags, batch, model.card.relations, labels)
            yield teaching.softened(bags, batch) if teaching and split == "train" else bags

    train: Iterable[Bags] = bags_of("train")
    if further:
        train = _mixed(train, -(-examples.count("train") // _BATCH_BAGS), further, config.seed)
    if teaching and config.model.unlabelled:
        train = [teaching.with_unlabelled(concatenate(list(train)), examples, config, progress)]
    valid = islice(bags_of("valid"), _MAX_VALIDATION_BAGS // _BATCH_BAGS)
    save_model(folder, INITIAL_MODEL, model)
    workers = config.train.workers
    shards = (
        write_shards(train, folder, "train", workers),
        write_shards(valid, folder, "valid", workers),
    )
    plan = Plan(folder, *shards, config.seed)
    plan.save()
    return plan


def _mixed(parts: Iterable[Bags], n_parts: int, further: Bags, seed: int) -> Iterator[Bags]:
    """Shuffle an even share of `further` into each of the first `n_parts`."""
    random = np.random.default_rng(seed)
    shares = iter(np.array_split(random.permutation(len(further.labels)), n_parts))
    for bags in parts:
        both = concatenate([bags, further.take(next(shares, np.zeros(0, int)))])
        yield both.take(random.permutation(len(both.labels)))
