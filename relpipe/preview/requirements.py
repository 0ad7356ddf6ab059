"""Checking the config's paths and formats before an engine is started."""

from importlib.util import find_spec

from relpipe.config import Config, Corpus
from relpipe.errors import UserError
from relpipe.evaluation.promotion import lost_relations
from relpipe.formats.dataset_files import dataset_files
from relpipe.formats.files import corpus_files, find_files
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.readers import holds_marked_sentences, named_format
from relpipe.formats.records import Document, Entity, Instance, Triple
from relpipe.lake import registry
from relpipe.lake.tables import Lake
from relpipe.models.devices import best_device
from relpipe.models.model import Card
from relpipe.models.ner import recogniser
from relpipe.models.presets import is_hugging_face, settings_of, vector_source


def check_training_inputs(config: Config) -> None:
    if config.dataset:
        for split in config.dataset.splits():
            dataset_files(config.dataset, split)
        if config.dataset.format:
            named_format(Instance, config.dataset.format)
    elif config.corpus and config.kb:
        corpus_files(config.corpus)
        _check_ner(config)
        if config.corpus.format:
            named_format(Document, config.corpus.format)
    else:
        raise UserError("the config needs both corpus and kb, or else dataset")
    if config.kb:
        kb_files(config.kb, "triples")
        kb_files(config.kb, "entities")
        read_relations(config.kb)
        if config.kb.format:
            named_format(Triple, config.kb.format)
            named_format(Entity, config.kb.format)


def is_marked(name: str, corpus: Corpus) -> bool:
    """Whether a corpus to score is sentences with their pair marked, and not documents."""
    files = corpus_files(corpus, name)
    return not corpus.columns and holds_marked_sentences(files[0], corpus.format)


def check_scoring_inputs(config: Config, lake: Lake | None = None) -> None:
    trained_on = lake and lake.state.examples and lake.state.examples.corpus
    for name, corpus in config.score.corpora.items():
        if name == trained_on:
            raise UserError(f"score.corpora.{name} would replace the training corpus; rename it")
        if is_marked(name, corpus):
            if config.kind != "sentences":
                raise UserError(
                    f"score.corpora.{name} holds marked sentences, which need a model of sentences"
                )
        elif corpus.format:
            named_format(Document, corpus.format)
        _check_ner(config)


def require_model_fits_kb(lake: Lake, model_id: str) -> None:
    """Otherwise every fact of the lost relation would count as new, and mislead calibration."""
    if lost := lost_relations(Card.load(registry.model_folder(lake, model_id)), lake):
        raise UserError(
            f"the model {model_id} knows the relation {lost[0]}, which the KB no longer has; "
            "run `relpipe train`, or put the relation back"
        )


def check_model(config: Config) -> None:
    settings, source = settings_of(config), vector_source(config)
    if not (find_spec("ray") and find_spec("petastorm")):
        raise UserError("training needs Ray and Petastorm: install relpipe with its `train` extra")
    if not is_hugging_face(source):
        if settings.transformer or settings.tokens == "subwords":
            raise UserError(f"{source} is not a Hugging Face model's id or folder")
        if source not in ("corpus", "none"):
            find_files([source], "model.vectors")
    if config.model.teacher and settings.aggregator in ("attention", "mean", "one", "margin"):
        raise UserError(
            f"model.teacher: {config.preset} takes one label at a time; teach the default"
        )
    if config.model.unlabelled:
        if not config.model.teacher or config.kind != "sentences":
            raise UserError("model.unlabelled needs model.teacher, and a dataset of sentences")
        find_files(config.model.unlabelled.paths, "model.unlabelled.paths")


def _check_ner(config: Config) -> None:
    if config.linker.ner:
        recogniser(config.linker.ner, best_device("cpu"))  # Executors then find it downloaded.
