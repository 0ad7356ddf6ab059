import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import relpipe

from relpipe.cli.check_report import show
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


def test_check_shows_the_header_and_columns_that_it_used(folder, capsys):
    (folder / "t.csv").write_text("# note\nsubject,predicate,object\nfrance,capital,paris\n")
    (folder / "e.tsv").write_text("france\tFrance\nparis\tParis\n")
    show(checked(folder, "kb.triples=t.csv", "kb.entities=e.tsv"))
    printed = " ".join(capsys.readouterr().out.split())
    assert "delimited (head=subject, relation=predicate, tail=object) line 2" in printed
    assert "delimited (id=#1, name=#2, aliases=#3, description=#4, types=#5) none" in printed


def test_check_shows_a_datasets_spans_and_what_it_takes_for_na(tmp_path):
    rows = "sentence,relation,head,tail\nLima is in Peru.,in,Lima,Peru\nA or b.,negative,A,b\n"
    (tmp_path / "t.csv").write_text(rows)
    (tmp_path / "relpipe.yaml").write_text("dataset: {train: t.csv, na_labels: negative}")
    found = checked(tmp_path)
    assert [(r["head"], r["relation"], r["tail"]) for r in found["sample_spans"]] == [
        ("Lima", "in", "Peru"),
        ("A", "NA", "b"),
    ]
    assert found["na_labels"] == {"negative": 1}


@pytest.fixture
def tiny(tmp_path):
    files = {
        "relpipe.yaml": "{corpus: {paths: c.txt}, kb: {triples: t.tsv, entities: e.tsv}}",
        "c.txt": "Lima is the capital of Peru. Oslo is cold.",
        "t.tsv": "Q1\tcapital\tQ2\n",
        "e.tsv": "Q1\tPeru\nQ2\tLima\nQ3\tOslo\nQ4\tBern\n",
        "r.txt": "seat\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    return tmp_path


@pytest.mark.parametrize(
    ("triple", "override", "cause"),
    [
        ("Q1 capital Q2", "kb.relations=r.txt", "lists none of the triples' relations"),
        ("Q1 capital Q2", "kb.entities=null", "ids such as Q1 and Q2 are no names"),
        ("x1 capital x2", "seed=0", "such as x1 and x2, but kb.entities has only ids such as Q1"),
        ("Q1 capital Q4", "seed=0", "the text names no triple's head and tail, such as Q4"),
        ("Q1 capital Q3", "seed=0", "no triple's head and tail share a sentence"),
        ("Q1 capital Q2", "bags.max_tokens=3", "are longer than bags.max_tokens"),
    ],
)
def test_no_positive_bag_comes_with_its_cause(tiny, triple, override, cause):
    (tiny / "t.tsv").write_text(triple)
    assert cause in checked(tiny, override)["warnings"][0]


@pytest.mark.parametrize("triple", ["Peru,capital,Lima", "http://x/Peru,capital,http://x/Lima"])
def test_triples_of_names_need_no_entities(tiny, triple):
    (tiny / "t.tsv").write_text(triple)
    assert checked(tiny, "kb.entities=null")["reach"]["together"] == 1


def warnings_with(words, folder, *overrides):
    return [each for each in checked(folder, *overrides)["warnings"] if words in each]


def test_a_relation_with_under_twenty_triples_is_told_to_get_a_phrase(tiny):
    sizes = {"capital": 20, "acquired": 19}
    rows = (f"Q1\t{name}\tQ{n + 2}\n" for name, size in sizes.items() for n in range(size))
    (tiny / "t.tsv").write_text("".join(rows))
    (warning,) = warnings_with("no phrase", tiny)
    assert "no phrase: acquired (19)." in warning
    assert "relations.acquired.phrase" in warning


def test_a_relation_with_a_phrase_needs_no_triples(tiny):
    (tiny / "r.csv").write_text(
        "relation,name,phrase\ncapital,seat,\nP1,owns,{head} owns {tail}.\nP2,sued,\n"
    )
    (warning,) = warnings_with("no phrase", tiny, "kb.relations=r.csv")
    assert "no phrase: seat (1), sued (0)." in warning
    phrases = (f"relations.{name}.phrase='{{head}} {name} {{tail}}.'" for name in ("seat", "sued"))
    assert warnings_with("no phrase", tiny, "kb.relations=r.csv", *phrases) == []


@pytest.mark.parametrize(
    ("key", "name", "content", "ignored"),
    [
        ("kb.triples", "t.csv", "head,relation,tail,year,by\nQ1,capital,Q2,1535,x\n", "year, by"),
        ("kb.entities", "e.csv", ",id,name,nicknames\n0,Q1,Peru,x\n1,Q2,Lima,y\n", "nicknames"),
        ("kb.relations", "r.csv", "relation,name,pattern\ncapital,capital,x\n", "pattern"),
        ("corpus.paths", "c.jsonl", '{"text": "Lima."}\n{"text": "Peru.", "date": 1}\n', "date"),
    ],
)
def test_ignored_columns_are_named_with_their_file(tiny, key, name, content, ignored):
    (tiny / name).write_text(content)
    (warning,) = warnings_with("ignores", tiny, f"{key}={name}")
    assert f"{name}: {ignored}." in warning


def test_files_with_the_same_ignored_columns_share_a_warning(tiny):
    for n in range(3):
        pq.write_table(pa.table({"text": ["Lima."], "author": ["x"]}), tiny / f"c{n}.parquet")
    (warning,) = warnings_with("ignores", tiny, "corpus.paths=c*.parquet")
    assert "c1.parquet and 1 more: author." in warning


@pytest.mark.parametrize(
    ("content", "overrides"),
    [
        ("id,name,nicknames\nQ1,Peru,x\n", ["kb.columns.aliases=nicknames"]),
        ("id,name,first,second\nQ1,Peru,x,y\n", ["kb.columns.aliases=3+"]),
        ("item,itemLabel,prop,value\nQ1,Peru,capital,Q2\n", ["kb.triples=e.csv"]),
    ],
)
def test_a_column_that_some_input_reads_is_not_ignored(tiny, content, overrides):
    (tiny / "e.csv").write_text(content)
    assert warnings_with("ignores", tiny, "kb.entities=e.csv", *overrides) == []
