"""Every command, query and program in the docs runs, in a copy of the example."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
import yaml
from support import ROOT, labelled_sentences, sql
from tiny_models import tiny_encoder

from relpipe.cli.main import main
from relpipe.config import load_config
from relpipe.engines import jars
from relpipe.engines.ray import ray_session

pytestmark = [pytest.mark.spark, pytest.mark.ray]

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# What builds and runs this very suite, and the jobs that test_clusters.py submits.
RUN_ELSEWHERE = ("make ", "pip install ", "spark-submit --master ", "ray job submit ")
SLOW_PAGES = ("guide", "small-kb", "models", "sentences", "python", "operations", "tables", "facts")
NEWS = {"id": "1", "text": "The capital of Ghana is Cusco."}


def blocks(page, *languages):
    found = re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


@pytest.fixture(scope="module")
def engines(spark):
    with ray_session(None):
        yield


@pytest.fixture
def project(engines, demo, page, tmp_path, monkeypatch):
    """The files that the page speaks of, and settings that make training short."""
    (demo / "news.jsonl").write_text(json.dumps(NEWS))
    settings = yaml.safe_load((demo / "relpipe.yaml").read_text())
    settings["relations"] = {"capital": {"single_valued": True}}
    if page.name == "sentences.md":
        settings = yaml.safe_load(blocks(page, "yaml")[0][1]) | {"lake": "labelled"}
        for name, first in (
            ("TRAIN_FILE.TXT", 0),
            ("TEST_FILE_FULL.TXT", 200),
            ("TEST_FILE.txt", 400),
        ):
            (demo / name).write_text(labelled_sentences(range(first, first + 200)))
        (demo / "corpus.jsonl").write_text('{"text": "A drought caused a famine."}')
    settings["model"] = {"vectors": "none", "pretrained": str(tiny_encoder(tmp_path / "encoder"))}
    (demo / "relpipe.yaml").write_text(yaml.safe_dump(settings | {"train": {"epochs": 2}}))
    monkeypatch.chdir(demo)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return demo


def run(line, folder):
    program, *arguments = shlex.split(line, comments=True)
    if program == "spark-sql":
        return spark_sql(arguments, folder)
    assert program == "relpipe", f"no test runs `{line}`"
    if arguments[:2] == ["review", "import"]:
        book = openpyxl.load_workbook(arguments[2])
        book.active["A2"] = "yes"
        book.save(arguments[2])
    if arguments == ["register"]:  # It needs a session of its own.
        return subprocess.run([sys.executable, "-m", "relpipe", *arguments], check=True)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(arguments)
    return None


def spark_sql(arguments, folder):
    """The page's statement, then its queries and a column's comment."""
    queries = [text for _, text in blocks(ROOT / "docs/tables.md", "sql")]
    script = ";".join(
        [arguments[-1], "USE relpipe", *queries, "DESCRIBE facts", "SELECT * FROM mentions"]
    )
    programs = Path(sys.executable).parent
    command = [
        programs / "spark-sql",
        "--jars",
        ",".join(map(str, jars.fetch(jars.DELTA, jars.Progress()))),
    ]
    for setting in (
        "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions=1",
        "spark.ui.enabled=false",
    ):
        command += ["--conf", setting]
    env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*command, "-e", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "france\tFrance\tcapital\tparis\tParis" in done.stdout
    assert "Whether the KB already holds this fact." in done.stdout


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.stem in SLOW_PAGES))
        for page in PAGES
        if blocks(page, "sh", "sql", "python")
    ],
)
def test_every_command_query_and_program_runs(page, project):
    names = {}
    if blocks(page, "sql"):
        run("relpipe score score.corpora.news.paths=news.jsonl", project)
    for language, text in blocks(page, "sh", "sql", "python"):
        if language == "sql":
            assert sql(project, text), text
        elif language == "python":
            exec(text, names)
        else:
            for line in text.replace("\\\n", " ").splitlines():
                if not line.startswith(RUN_ELSEWHERE):
                    run(line, project)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_config_is_valid_and_every_link_leads_somewhere(page):
    for _, text in blocks(page, "yaml"):
        load_config(yaml.safe_load(text))
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
