"""The config file: its keys, their defaults, and loading it with overrides."""

import codecs
import difflib
import os
import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from relpipe.errors import UserError

DATASET_CORPUS = "dataset"
"""The corpus name that the sentences of `dataset` are stored under."""
DEFAULT_CHECKER = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
_LONGEST_PHRASE = 300


def _locate(path: str, info: ValidationInfo) -> str:
    if "://" in path and not path.startswith("file://"):
        return re.sub("^s3a://", "s3://", path)
    folder = Path((info.context or {}).get("folder", "."))
    return os.path.normpath(folder.absolute() / Path(path.removeprefix("file://")).expanduser())


def _locate_vectors(source: str, info: ValidationInfo) -> str:
    """Keywords and Hugging Face ids, such as `owner/model@revision`, are not paths."""
    is_hub_id = (
        re.fullmatch(r"\w[\w-]*/[\w.-]+(@[\w.-]+)?", source)
        and not source.lower().endswith((".txt", ".vec", ".bin", ".gz", ".bz2", ".xz", ".zip"))
        and not Path(_locate(source, info)).parent.exists()
    )
    return source if source in ("corpus", "none") or is_hub_id else _locate(source, info)


def checked_phrase(phrase: str) -> str:
    if "{head}" not in phrase or "{tail}" not in phrase or len(phrase) > _LONGEST_PHRASE:
        raise ValueError(
            'a phrase is a short sentence with {head} and {tail}, as in "{head} owns {tail}."'
        )
    return phrase


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"no encoding {name}; use one such as utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _checked_column(column: Any) -> int | str:
    if (type(column) is int and column > 0) or (isinstance(column, str) and column):
        return column
    raise ValueError("give a heading, or a position from 1; quote a heading that is a number")


def _for_each_input(value: Any) -> Any:
    """A single value applies to triples, entities and relations alike."""
    if value is None:
        return {}
    return value if isinstance(value, dict) else dict.fromkeys(get_args(KbInput), value)


Encoding = Annotated[str, AfterValidator(_checked_encoding)]
Column = Annotated[int | str, PlainValidator(_checked_column)]
KbInput = Literal["triples", "entities", "relations"]
Location = Annotated[str, Field(min_length=1), AfterValidator(_locate)]
Locations = Annotated[list[Location], BeforeValidator(_listed), Field(min_length=1)]
Pretrained = Annotated[str, Field(min_length=1), AfterValidator(_locate_vectors)]
CorpusName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]
Kind = Literal["bags", "sentences"]
Share = Annotated[float, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        # Pydantic would refuse them too, but without suggesting the key that was meant.
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                hint = (
                    f"did you mean {close[0]}?" if close else f"use {', '.join(cls.model_fields)}"
                )
                raise UnknownKeyError(str(key), hint)
        return {} if values is None else values


class UnknownKeyError(ValueError):
    def __init__(self, key: str, hint: str) -> None:
        super().__init__(f"unknown key; {hint}")
        self.key = key


class Corpus(Section):
    paths: Locations
    format: str | None = None
    columns: dict[Literal["id", "title", "url", "text", "mentions"], Column] = {}
    header: bool | None = None
    encoding: Encoding = "utf-8"


class TrainingCorpus(Corpus):
    name: CorpusName = "main"


KbColumn = Literal[
    "head", "relation", "tail", "id", "name", "aliases", "description", "types", "page"
]


class Kb(Section):
    triples: Locations
    entities: Locations | None = None
    relations: Location | None = None
    format: str | None = None
    columns: dict[KbColumn, Column] = {}
    header: Annotated[dict[KbInput, bool], BeforeValidator(_for_each_input)] = {}
    encoding: Annotated[dict[KbInput, Encoding], BeforeValidator(_for_each_input)] = {}
    pair_relation: Annotated[str, Field(min_length=1)] | None = None
    language: str = "en"


class Linker(Section):
    block: list[str] = []
    pin: dict[str, str] = {}
    case: Literal["auto", "match", "ignore"] = "auto"
    discover: bool = False
    ner: Pretrained | None = None

    @property
    def discovers(self) -> bool:
        return self.discover or bool(self.ner)


DatasetColumn = Literal[
    "text", "relation", "head", "tail", "head_offset", "tail_offset", "head_id", "tail_id", "id"
]


class Dataset(Section):
    kind: Kind = "bags"
    train: Locations
    valid: Locations | None = None
    test: Locations | None = None
    format: str | None = None
    columns: dict[DatasetColumn, Column] = {}
    header: bool | None = None
    encoding: Encoding = "utf-8"
    na_labels: Annotated[list[str], BeforeValidator(_listed)] = []

    def splits(self) -> dict[str, list[str]]:
        given = {"train": self.train, "valid": self.valid, "test": self.test}
        return {split: paths for split, paths in given.items() if paths}


class BagSettings(Section):
    window: int = Field(1, ge=1, le=20)
    max_entities: int = Field(8, ge=2, le=100)
    max_tokens: int = Field(128, ge=2, le=2000)
    max_sentences: PositiveInt = 16
    na_per_positive: PositiveFloat = 10
    valid_share: Share = 0.1
    test_share: Share = 0.1

    @model_validator(mode="after")
    def _leave_pairs_to_train_on(self) -> Self:
        if self.valid_share + self.test_share >= 1:
            raise ValueError("valid_share and test_share leave nothing to train on")
        return self


class ModelSettings(Section):
    name: str | None = None
    vectors: Pretrained | None = None
    pretrained: Pretrained = "sentence-transformers/all-MiniLM-L6-v2"
    teacher: str | None = None
    unlabelled: Corpus | None = None
    settings: dict[str, Any] = {}


class Train(Section):
    workers: PositiveInt = 1
    epochs: PositiveInt | None = None
    patience: PositiveInt | None = None
    device: Literal["auto", "cpu", "gpu"] = "auto"
    ray_address: str | None = None
    promote: Literal["if-better", "always", "never"] = "if-better"


class Score(Section):
    corpora: dict[CorpusName, Corpus] = {}
    min_score: float = Field(0.2, gt=0, le=1)
    evidence_per_fact: int = Field(3, ge=1, le=100)
    precision: float = Field(0.8, gt=0, lt=1)
    min_support: Share = 0


class CheckerSettings(Section):
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    model: str = Field(DEFAULT_CHECKER, min_length=1)
    key_variable: str = "OPENAI_API_KEY"
    budget: int = Field(25_000, ge=0)

    @field_validator("model")
    @classmethod
    def _locate_folder(cls, model: str, info: ValidationInfo) -> str:
        """With `url`, `model` is the server's name for a model and not a path."""
        if model.lower() == "none":
            return "none"
        return model if info.data.get("url") else _locate_vectors(model, info)

    @property
    def served_model(self) -> str | None:
        return None if self.model in (DEFAULT_CHECKER, "none") else self.model


class RelationSettings(Section):
    """`symmetric` and `single_valued` are inferred from the KB unless they are given."""

    symmetric: bool | None = None
    single_valued: bool | None = None
    inverse: str | None = None
    phrase: Annotated[str, AfterValidator(checked_phrase)] | None = None


class Range(Section):
    min: float
    max: float
    log: bool = False

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        if self.min >= self.max or (self.log and self.min <= 0):
            raise ValueError("min must be below max, and above 0 on a log scale")
        return self


class Tune(Section):
    trials: int = Field(12, ge=2)
    space: dict[str, Annotated[list[Any], Field(min_length=1)] | Range] = Field(
        min_length=1,
        default={
            "learning_rate": Range(min=0.0005, max=0.01, log=True),
            "word_learning_rate": Range(min=0.0002, max=0.01, log=True),
            "dropout": Range(min=0, max=0.6),
            "weight_decay": [0, 0.03, 0.1, 0.3],
            "word_dropout": [0, 0.1, 0.2],
        },
    )


class Spark(Section):
    master: str | None = None
    jars: Locations | None = None
    conf: dict[str, str | bool] = {}
    processes_per_gpu: PositiveInt = 2


class Config(Section):
    lake: Location = Field("lake", validate_default=True)
    seed: int = Field(0, ge=0, lt=2**31)
    max_reject_share: Share = 0.2
    device: Literal["auto", "cpu"] = "auto"
    corpus: TrainingCorpus | None = None
    kb: Kb | None = None
    dataset: Dataset | None = None
    relations: dict[str, RelationSettings] = {}
    linker: Linker = Linker()
    bags: BagSettings = BagSettings()
    model: ModelSettings = ModelSettings()
    train: Train = Train()
    checker: CheckerSettings = CheckerSettings()
    score: Score = Score()
    tune: Tune = Tune()
    spark: Spark = Spark()

    @property
    def kind(self) -> Kind:
        return self.dataset.kind if self.dataset else "bags"

    @property
    def preset(self) -> str:
        return self.model.name or {"bags": "shtcnn", "sentences": "attcnn"}[self.kind]

    @property
    def training_device(self) -> str:
        return "cpu" if self.device == "cpu" else self.train.device

    def input_paths(self) -> list[str]:
        corpora = filter(None, [self.corpus, self.model.unlabelled, *self.score.corpora.values()])
        paths = [path for corpus in corpora for path in corpus.paths]
        if self.kb:
            paths += [*self.kb.triples, *(self.kb.entities or ()), self.kb.relations or ""]
        for split in self.dataset.splits().values() if self.dataset else ():
            paths += split
        return [path for path in (*paths, self.model.vectors) if path]

    def with_settings(self, settings: dict[str, Any]) -> Self:
        model = self.model.model_copy(update={"settings": self.model.settings | settings})
        return self.model_copy(update={"model": model})

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.dataset and (self.corpus or (self.kb and self.kind == "bags")):
            raise ValueError("give either dataset, or corpus and kb, not both")
        if self.corpus and self.corpus.name in self.score.corpora:
            raise ValueError(
                f"score.corpora.{self.corpus.name} has the name of the training corpus"
            )
        if DATASET_CORPUS in self.score.corpora:
            raise ValueError(f"the corpus name {DATASET_CORPUS} is reserved; choose another")
        mirrored = [r.inverse for r in self.relations.values() if r.inverse]
        mirrored += [
            n for n, r in self.relations.items() for _ in filter(None, (r.inverse, r.symmetric))
        ]
        if twice := sorted(name for name in mirrored if mirrored.count(name) > 1):
            raise ValueError(f"relations: {twice[0]} is symmetric or an inverse more than once")
        return self


def load_config(
    source: str | Path | Mapping[str, Any] | Config, overrides: Sequence[str] = ()
) -> Config:
    """A YAML file, or the same values, with `section.key=value` overrides applied."""
    if isinstance(source, str | Path):
        name, folder, (values, origins) = str(source), Path(source).parent, _read(Path(source))
    else:
        values = source.model_dump() if isinstance(source, Config) else deepcopy(dict(source))
        name, folder, origins = "config", Path(), {}
    for override in overrides:
        origins[_apply(override, values)] = "command line"
    try:
        return Config.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        keys, cause = first_problem(error)
        known = next((keys[:n] for n in range(len(keys), 0, -1) if keys[:n] in origins), ())
        parts = (origins.get(known, name), ".".join(keys), cause)
        raise UserError(": ".join(filter(None, parts))) from None


def first_problem(error: ValidationError) -> tuple[tuple[str, ...], str]:
    """The keys that lead to the first invalid value, and what is wrong with it."""
    problem = error.errors()[0]
    keys = tuple(map(str, problem["loc"]))
    cause = problem.get("ctx", {}).get("error", problem["msg"])
    return (*keys, cause.key) if isinstance(cause, UnknownKeyError) else keys, str(cause)


def _read(file: Path) -> tuple[dict[str, Any], dict[tuple[str, ...], str]]:
    try:
        source = file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise UserError(
            f"{file}: no such config; name one with -c, or run `relpipe init`"
        ) from None
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"{file}: cannot be read as UTF-8 text: {error}") from None
    values = _parse_yaml(source, str(file)) or {}
    if not isinstance(values, dict):
        raise UserError(f"{file}: expected `key: value` lines; `relpipe init` writes an example")
    return values, _origins(yaml.compose(source), file)


def _parse_yaml(source: str, origin: str) -> Any:
    try:
        return yaml.safe_load(source)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"{origin} line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{origin}: not valid YAML: {error}") from None


def _origins(node: Any, file: Path, above: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    """The line of each key. A repeated key is refused, as YAML would silently keep the last."""
    origins: dict[tuple[str, ...], str] = {}
    deepest_key = len(("score", "corpora", "name", "columns", "text"))
    if isinstance(node, yaml.MappingNode) and len(above) < deepest_key:
        for key, value in node.value:
            keys, origin = (*above, str(key.value)), f"{file} line {key.start_mark.line + 1}"
            if keys in origins:
                raise UserError(f"{origin}: {'.'.join(keys)} is given twice")
            origins |= {keys: origin} | _origins(value, file, keys)
    return origins


def _apply(override: str, values: dict[str, Any]) -> tuple[str, ...]:
    name, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"{override}: an override is written section.key=value")
    # Spark's own keys have dots in them.
    *sections, key = name.split(".", 2 if name.startswith("spark.conf.") else -1)
    for section in sections:
        if values.get(section) is None:
            values[section] = {}
        values = values[section]
        if not isinstance(values, dict):
            raise UserError(f"{override}: {section} is a value, not a section")
    values[key] = _parse_yaml(text, override)
    return (*sections, key)
