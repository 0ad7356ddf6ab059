import pytest
from support import ROOT

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.models.presets import settings_of


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        (tmp_path / "c.yaml").write_text(text)
        return load_config(tmp_path / "c.yaml", overrides)

    return load


def test_paths_are_relative_to_the_config_and_uris_stay(load, tmp_path):
    config = load("corpus: {paths: [../text, 's3://bucket/x']}")
    assert config.corpus.paths == [str(tmp_path.parent / "text"), "s3://bucket/x"]
    assert config.lake == str(tmp_path / "lake")


def test_overrides_are_typed_and_make_missing_sections(load):
    config = load("train:\n", "train.workers=2", "score.corpora.news.paths=/n", "spark.conf.a.b=1")
    assert config.train.workers == 2
    assert config.score.corpora["news"].paths == ["/n"]
    assert config.spark.conf == {"a.b": "1"}


@pytest.mark.parametrize(
    ("vectors", "is_path"),
    [("corpus", False), ("owner/model-v1.5", False), ("glove/v.txt.gz", True), ("v", True)],
)
def test_vectors_are_a_keyword_a_model_id_or_a_path(load, tmp_path, vectors, is_path):
    expected = str(tmp_path / vectors) if is_path else vectors
    assert load(f"model: {{vectors: {vectors}}}").model.vectors == expected


@pytest.mark.parametrize(
    ("text", "overrides", "message"),
    [
        (
            "lake: x\ntrain:\n  worker: 2",
            [],
            "line 3: train.worker: unknown key; did you mean workers",
        ),
        ("train:\n  workers: 0", [], "line 2: train.workers: .*greater than 0"),
        ("seed: 1\nseed: 2", [], "line 2: seed is given twice"),
        ("a: [", [], "line 1: not valid YAML"),
        ("", ["train.epoch=1"], "command line: train.epoch: unknown key"),
        ("corpus: {paths: a}\ndataset: {train: b}", [], "not both"),
        ('score: {corpora: {"x\' OR": {paths: a}}}', [], "should match pattern"),
    ],
)
def test_a_bad_config_names_the_line_and_the_cause(load, text, overrides, message):
    with pytest.raises(UserError, match=message):
        load(text, *overrides)


def test_a_misspelt_model_setting_is_refused(load):
    with pytest.raises(
        UserError, match=r"model\.settings\.filter: unknown key; did you mean filters"
    ):
        settings_of(load("model: {settings: {filter: 3}}"))


@pytest.mark.parametrize(
    "file", [*ROOT.glob("conf/*.yaml"), ROOT / "relpipe/cli/template.yaml"], ids=lambda f: f.name
)
def test_every_shipped_config_is_valid(file):
    config = load_config(file)
    assert settings_of(config).epochs > 0
    assert config.corpus or config.dataset
