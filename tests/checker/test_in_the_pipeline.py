"""The checker in `train`, `score` and `extract`: a server, and the default model."""

import json
import os
import re
import shutil

import pytest
import torch
import transformers
from chat_server import chat_server
from scipy.special import logit
from support import assert_same_tables, of_one_text, relpipe, sql
from tiny_models import tiny_encoder

from relpipe.checker import keeping
from relpipe.config import DEFAULT_CHECKER, load_config
from relpipe.errors import UserError
from relpipe.facts.extractor import Extractor
from relpipe.lake.store import Store
from relpipe.models.entailment import Entailment
from relpipe.models.int8 import multiplies_int8
from relpipe.progress import SILENT
from relpipe.stages.score import score
from relpipe.stages.train import train
from relpipe.stages.why import why

pytestmark = [pytest.mark.spark, pytest.mark.ray]
NEWS = "score.corpora.news.paths=news.jsonl"


def write_news(folder, *texts):
    lines = (json.dumps({"id": n, "text": text}) for n, text in enumerate(texts))
    (folder / "news.jsonl").write_text("\n".join(lines))


@pytest.fixture
def server():
    with chat_server(lambda text, claim: 0.01 if "Wrongly" in text else 0.999) as running:
        yield running


def scored(folder, server, *overrides, full=False):
    config = load_config(folder / "relpipe.yaml", [NEWS, f"checker.url={server.url}", *overrides])
    server.asked.clear()
    return config, score(config, full=full).counts["checker"]


def test_verdicts_are_stored_rank_the_evidence_and_explain_a_refusal(spark, demo, server):
    texts = ["Wrongly, Porto is a city in Chile.", "Wrongly, Lyon is a city in Ghana."]
    texts.append("Visitors to Ghana often stop in the city of Lyon.")
    write_news(demo, *texts)
    config, counts = scored(demo, server, "relations.located_in.phrase='{head} lies in {tail}.'")
    assert counts == {"read": len(server.asked), "over_budget": 0}
    assert (texts[0], "Porto lies in Chile.") in server.asked
    assert why(config, "Porto", "located_in", "Chile")["stage"] == "refused by the checker"
    lyon = "SELECT sentence, stated FROM evidence WHERE head_id = 'lyon' AND tail_id = 'ghana'"
    assert sql(demo, f"{lyon} AND rank = 1") == [
        ("Visitors to Ghana often stop in the city of Lyon.", pytest.approx(0.999))
    ]
    assert sql(demo, "SELECT * FROM evidence WHERE stated < 0.5 AND rank > 1") == []

    (row,) = sql(demo, "SELECT * FROM facts WHERE head_id = 'porto' AND tail_id = 'chile'")
    (extracted,) = Extractor(config)(texts[0])
    assert not extracted["accepted"]
    assert of_one_text(extracted) == pytest.approx(of_one_text(row), abs=1e-4)

    write_news(demo, *texts, "The capital of Ghana is Cusco.")
    scored(demo, server, "relations.located_in.phrase='{head} lies in {tail}.'")
    assert server.asked == [("The capital of Ghana is Cusco.", "The capital of Ghana is Cusco.")]


@pytest.mark.slow
def test_a_run_stays_within_its_budget_and_a_failing_server_changes_nothing(
    spark, demo, demo_run, server
):
    write_news(demo, "Porto is a city in Chile.")
    server.key = "not-given"
    with pytest.raises(UserError, match=r"^checker\.url: .* refused the key"):
        scored(demo, server)
    assert_same_tables(demo, demo_run[0])
    server.key = None
    _, counts = scored(demo, server, "checker.budget=10")
    assert counts["read"] == len(server.asked) == 10 < counts["over_budget"]
    assert sql(demo, "SELECT count(checked) FROM facts") == [(10,)]


@pytest.mark.parametrize("cause", ["no folder with weights", "no entailment model"])
def test_a_checker_that_cannot_be_loaded_names_its_key(demo, cause):
    if "entailment" in cause:
        tiny_encoder(demo / "reader")
    with pytest.raises(
        UserError, match=rf"^checker\.model: .*reader cannot be loaded: it is {cause}"
    ):
        train(load_config(demo / "relpipe.yaml", ["checker.model=reader"]))


@pytest.fixture(scope="module")
def default_files(tmp_path_factory):
    store = Store(str(tmp_path_factory.mktemp("kept")))
    try:
        kept = keeping.keep(DEFAULT_CHECKER, store, None, SILENT)
    except UserError as error:
        pytest.skip(str(error))
    assert re.fullmatch("[0-9a-f]{40}", kept.revision)
    folder = tmp_path_factory.mktemp("checker")
    for name, file in keeping.local_files(kept, store).items():
        file.rename(folder / name)
    return folder


@pytest.mark.parametrize("is_int8", [False, True])
def test_the_default_checker_gives_the_verdicts_of_plain_transformers(
    default_files, monkeypatch, is_int8
):
    if is_int8 and not multiplies_int8(torch.device("cpu")):
        pytest.skip("needs a CPU with VNNI")
    monkeypatch.setattr("relpipe.models.entailment.multiplies_int8", lambda device: is_int8)
    monkeypatch.setattr("relpipe.models.entailment.trains_in_bf16", lambda device: False)
    sentences = [
        "Lima is the capital of Peru.",
        "Lima is not in Chile.",
        "Lima " + "is far, " * 70 + "in Peru.",
    ]
    claims = ["Lima is in Peru.", "Lima is in Chile.", "Lima is in Peru."]
    plain = transformers.pipeline(
        "text-classification", str(default_files), dtype=torch.float32, device="cpu"
    )
    pairs = [
        {"text": text, "text_pair": claim} for text, claim in zip(sentences, claims, strict=True)
    ]
    expected = [
        {r["label"]: r["score"] for r in rows}["entailment"] for rows in plain(pairs, top_k=None)
    ]
    verdicts = Entailment(str(default_files), torch.device("cpu"))(sentences, claims)
    assert logit(verdicts) == pytest.approx(logit(expected), abs=0.4 if is_int8 else 1e-3)
    assert verdicts[0] > 0.9 > 0.1 > verdicts[1]


@pytest.mark.slow
def test_the_default_checker_finds_phrases_teaches_and_stays_with_the_model(
    spark, demo, default_files
):
    shutil.copytree(default_files, demo / "reader", copy_function=os.link)
    chosen = ["checker.model=reader", "relations.capital.phrase='{tail} is the capital of {head}.'"]
    done = relpipe("train", *chosen, "train.promote=always", cwd=demo)
    assert re.search(r"flows_through +\{head\} flows through \{tail\}\.", done.stdout)
    assert "{tail} is the capital of {head}." in done.stdout
    assert int(re.search(r"it confirmed (\d+)", done.stderr)[1]) >= 10
    shutil.rmtree(demo / "reader")

    write_news(
        demo, "Porto is a city in Chile.", "Some wrongly think that the capital of Ghana is Cusco."
    )
    counts = score(load_config(demo / "relpipe.yaml", [*chosen, NEWS])).counts["checker"]
    assert 0 < counts["read"] < sql(demo, "SELECT count(*) FROM checks")[0][0]
    new = sql(demo, "SELECT head_id, tail_id FROM facts WHERE accepted AND NOT in_kb")
    assert len(new) >= 30
    assert ("porto", "chile") in new
    assert ("ghana", "cusco") not in new
