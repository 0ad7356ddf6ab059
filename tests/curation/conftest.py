import json
import shutil

import pytest

from relpipe.config import load_config
from relpipe.stages.build_bags import build_bags
from relpipe.stages.score import score

HOSTILE = {
    "id": "=hostile",
    "title": "<img src=x onerror=window.hacked=1>",
    "url": "javascript:window.hacked=1",
    "text": '=1+1 <script>window.hacked=1</script> The capital of Ghana is Cusco, "so".\n'
    "The capital of Peru is Lyon. Porto is a city in Chile.",
}
SETTINGS = """
relations: {capital: {single_valued: true}}
score: {precision: 0.5, min_support: 0.05, corpora: {news: {paths: news.jsonl}}}
"""


@pytest.fixture(scope="package")
def scored(spark, demo_run, tmp_path_factory):
    """The example with a corpus of awkward text, and a relation's traits. Do not change it."""
    folder = shutil.copytree(demo_run[0], tmp_path_factory.mktemp("scored") / "it's {here}")
    (folder / "news.jsonl").write_text(json.dumps(HOSTILE))
    with (folder / "relpipe.yaml").open("a") as config:
        config.write(SETTINGS)
    with (folder / "triples.tsv").open("a") as triples:
        triples.write("nowhere\tcapital\tnothing\n")
    build_bags(load_config(folder / "relpipe.yaml"))
    score(load_config(folder / "relpipe.yaml"))
    return folder


@pytest.fixture
def config(scored):
    return load_config(scored / "relpipe.yaml")
