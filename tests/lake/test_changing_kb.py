"""Verdicts, and corpora that the config no longer lists, when the KB changes under them."""

import pytest
from support import relpipe, sql

from relpipe.config import load_config
from relpipe.kb.verdicts import update_verdicts
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT
from relpipe.stages.build_bags import build_bags
from relpipe.stages.review import import_review
from relpipe.stages.status import status

pytestmark = pytest.mark.spark

FACT = ("head_id", "relation", "tail_id")


def rows(*facts, **columns):
    return [dict(zip(FACT, fact.split(), strict=True)) | columns for fact in facts]


def test_verdicts_outlive_a_flip_of_symmetry_and_those_without_an_entity_are_reported(
    spark, tmp_path
):
    values = {"lake": str(tmp_path / "lake"), "relations": {"fought": {"symmetric": False}}}
    config, lake = load_config(values), Lake.upgraded(values["lake"], create=True)
    with writing(lake, "score", config, SILENT) as tables:
        listed = [{"relation": name, "symmetric": True} for name in ("met", "fought")]
        tables.replace_small("relation_metrics", listed)
        tables.replace_small("triples", rows("a met c", "b fought c"))  # Neither looks symmetric.
        tables.replace_small("reviews", rows("a met b", "a fought b", "a fought x", verdict=False))
        update_verdicts(tables, config)

    stored = sql(tmp_path, f"SELECT {', '.join(FACT)} FROM reviews WHERE NOT verdict")
    assert sorted(map(" ".join, stored)) == ["a fought b", "a fought x", "a met b", "b met a"]
    assert status(config)["orphaned_verdicts"] == {"verdicts": 1, "example_id": "x"}


@pytest.mark.slow
def test_imported_verdicts_hold_or_are_reported_after_the_kb_changes(spark, demo):
    config, sheet = load_config(demo / "relpipe.yaml"), demo / "review.csv"
    labelled = """SELECT head_id, tail_id FROM bags WHERE array_has(labels, 'borders')
                  AND head_id IN ('albania', 'greece') AND tail_id IN ('albania', 'greece')"""
    assert len(sql(demo, labelled)) == 2
    verdicts = ["no,albania,borders,greece", "no,aarhus,located_in,denmark"]
    sheet.write_text("\n".join(["verdict,head_id,relation,tail_id", *verdicts]))
    import_review(config, [str(sheet)])
    assert sql(demo, labelled) == []

    for file in (demo / "triples.tsv", demo / "entities.tsv"):
        file.write_text(file.read_text().replace("aarhus\t", "Q25319\t"))
    with (demo / "triples.tsv").open("a") as triples:  # One way only, as in an export.
        triples.writelines(f"a{n}\tborders\tb{n}\n" for n in range(100))
    build_bags(config)
    assert sql(demo, labelled) == []
    assert "aarhus" in relpipe("status", cwd=demo).stdout


def test_an_unlisted_corpus_loses_the_ids_that_the_kb_has_lost(spark, tmp_path):
    def build(corpus, text, *entities):
        (tmp_path / f"{corpus}.txt").write_text(text)
        (tmp_path / "entities.tsv").write_text("\n".join(["id\tname", *entities]))
        (tmp_path / "triples.tsv").write_text("head\trelation\ttail\nno\tcapital\toslo")
        values = {
            "lake": str(tmp_path / "lake"),
            "corpus": {"name": corpus, "paths": str(tmp_path / f"{corpus}.txt")},
            "kb": {name: str(tmp_path / f"{name}.tsv") for name in ("triples", "entities")},
            "bags": {"valid_share": 0, "test_share": 0},
        }
        return build_bags(load_config(values)).counts

    kept = "no\tNorway", "oslo\tOslo"
    build("old", "From Bern, go to Oslo in Norway. We like Bern.", *kept, "bern\tBern")
    assert build("new", "Oslo is in Norway.", *kept, "Q70\tBern")["unlinked"] == {"old": 2}

    ((mentions, pairs),) = sql(
        tmp_path, "SELECT mentions, pairs FROM sentences WHERE corpus = 'old'"
    )
    assert [mention["entity_id"] for mention in mentions] == ["oslo", "no"]
    assert sorted((pair["head"], pair["tail"]) for pair in pairs) == [(0, 1), (1, 0)]
