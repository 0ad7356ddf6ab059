import json

import pytest
from support import relpipe

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.stages.check import check


def checked(folder, *overrides):
    return check(load_config(folder / "relpipe.yaml", overrides))


def test_check_reports_formats_names_and_bags_and_writes_nothing(folder):
    found = checked(folder)
    assert found["inputs"][0]["formats"] == {
        "jsonl": {"id": "id", "title": "title", "text": "text"}
    }
    capitals = (folder / "triples.tsv").read_text().count("\tcapital\t")
    assert {row["relation"]: row["positive_bags"] for row in found["relations"]}[
        "capital"
    ] == capitals
    assert found["warnings"] == []
    assert "The commonest names" in relpipe("check", cwd=folder).stdout
    assert not (folder / "lake").exists()


def test_check_refuses_what_a_run_would(folder):
    (folder / "bad.tsv").write_text("a\tr\tb\nx\ty\n")
    with pytest.raises(UserError, match=r"bad\.tsv line 2: expected 3 columns"):
        checked(folder, "kb.triples=bad.tsv")


def test_columns_in_another_order_are_pointed_out(folder):
    (folder / "t.tsv").write_text("france\tparis\tcapital\n")
    assert "second column holds entities" in checked(folder, "kb.triples=t.tsv")["warnings"][0]


def test_triples_that_fit_their_types_only_backwards_are_pointed_out(folder):
    (folder / "e.csv").write_text("id,name,type\nfrance,France,country\nparis,Paris,city\n")
    (folder / "r.csv").write_text("relation,head type,tail type\ncapital,city,country\n")
    warnings = checked(folder, "kb.entities=e.csv", "kb.relations=r.csv")["warnings"]
    assert warnings[0].startswith("capital: head and tail look swapped")


def test_leaks_and_swaps_between_a_datasets_splits_are_pointed_out(tmp_path):
    def write(split, numbers, head, tail):
        rows = (
            {
                "token": ["a", "b"],
                "h": {"id": f"h{n}", "pos": head},
                "t": {"id": f"t{n}", "pos": tail},
                "relation": "r",
            }
            for n in numbers
        )
        (tmp_path / split).write_text("\n".join(map(json.dumps, rows)))

    write("train", range(30), [0, 1], [1, 2])
    write("test", range(27, 60), [1, 2], [0, 1])
    (tmp_path / "relpipe.yaml").write_text("dataset: {train: train, test: test}")
    found = checked(tmp_path)
    assert found["leaking_pairs"] == {"train and test": 3}
    assert found["warnings"][1].startswith("r: head and tail look swapped in test")
