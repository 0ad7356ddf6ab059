import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED_DATA, read

from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Instance, Marked, Reject
from relpipe.formats.semeval import untagged
from relpipe.metrics.classification import official_score

SEMEVAL = SHARED_DATA / "semeval2010"
needs_data = pytest.mark.skipif(not SEMEVAL.is_dir(), reason="needs the SemEval files")
CLEAN = (
    '1\t"The <e1>storm</e1> left a <e2>Big flood</e2>."\nCause-Effect(e1,e2)\n'
    "Comment: <e1> is fine\n\n"
    '2\t"A <e1>cat</e1>, "Tom", saw the <e2>moon</e2>."\nOther\nComment:\n\n'
)


def test_a_record_gives_its_text_spans_label_and_id(tmp_path):
    first, second = read(tmp_path, CLEAN, Instance)
    text, relation = "The storm left a Big flood.", "Cause-Effect(e1,e2)"
    assert first == (1, text, "storm", 4, 9, "big flood", 17, 26, relation, "1", relation)
    assert (second.text, second.relation, second.label) == (
        'A cat, "Tom", saw the moon.',
        None,
        "Other",
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("(e1,e2)", " (E1, E2)"),
        lambda text: re.sub("Comment.*\n", "", text),
        lambda text: "\ufeff" + text,
        lambda text: "My labelled sentences\n" + text,
    ],
)
def test_a_file_as_people_save_it_gives_the_same_sentences(tmp_path, change):
    def sentences(text):
        return [row[1:-1] for row in read(tmp_path, text, Instance) if not isinstance(row, Reject)]

    assert sentences(change(CLEAN)) == sentences(CLEAN)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ('0\t"No <e1>second</e1> entity."\nOther\n', "needs one <e1>"),
        ('0\t"No tags."\nOther\n', "needs one <e1>"),
        ('0\t"<e1></e1> and <e2>b</e2>"\nOther\n', "holds no word"),
        ('0\t"<e1>a</e1> and <e2>b</e2>"\n', "must be its label"),
        ('0\t"<e1>a</e1> and <e2>b</e2>"\nCause-Effect(e1,e3)\n', "not Cause-Effect(e1,e3)"),
    ],
)
def test_a_bad_record_is_rejected_alone(tmp_path, record, reason):
    bad, *good = read(tmp_path, record + CLEAN, Instance)
    assert (bad.line, reason in bad.reason) == (1, True)
    assert [row.id for row in good] == ["1", "2"]


def test_sentences_to_score_need_no_labels(tmp_path):
    tagged = '7\t"<e1>a</e1> in <e2>b</e2>"\n8\t"<e2>c</e2> of <e1>d</e1>"\n'
    assert [(r.id, r.head_id) for r in read(tmp_path, tagged, Marked)] == [("7", "a"), ("8", "d")]
    opennre = '{"text": "a in b", "h": {"pos": [0, 1]}, "t": {"pos": [5, 6]}}'
    assert [r.tail_id for r in read(tmp_path, opennre, Marked)] == ["b"]


@given(st.lists(st.text("aé😀 \"'", min_size=1).filter(str.strip), min_size=5, max_size=5))
def test_spans_cover_what_was_between_the_tags(parts):
    text, spans = untagged("{}<e2>{}</e2>{}<e1>{}</e1>{}".format(*parts))
    assert (text, text[slice(*spans[:2])], text[slice(*spans[2:])]) == (
        "".join(parts),
        parts[3],
        parts[1],
    )


def test_the_wrong_direction_is_wrong_and_a_skipped_answer_is_missed():
    truth = ["R(e1,e2)", "R(e2,e1)", "R(e1,e2)", "S(e1,e2)", "Other"]
    answers = ["R(e1,e2)", "R(e1,e2)", None, "S(e1,e2)", "S(e2,e1)"]
    figures = official_score(truth, answers, "Other")
    # R: 1 of 2 answers and of 3 sentences. S: 1 of 2 and of 1.
    assert figures["macro_f1"] == pytest.approx((2 / 5 + 2 / 3) / 2)
    assert figures["confusion"] == {
        "labels": ["R", "S", "Other"],
        "counts": [[1, 0, 0], [0, 1, 0], [0, 1, 0]],
        "wrong_direction": [1, 0, 0],
    }


@needs_data
@pytest.mark.parametrize("case", [1, 2, 3, 5])
def test_every_figure_equals_the_official_scorers(case):
    key, proposed, printed = (
        (SEMEVAL / f"scorer-samples/{name}{case}.txt").read_text()
        for name in ("answer_key", "proposed_answer", "result_scores")
    )
    truth, answers = (dict(map(str.split, text.splitlines())) for text in (key, proposed))
    figures = official_score(list(truth.values()), list(map(answers.get, truth)), "Other")
    official = printed.partition("-- OFFICIAL")[2]

    def own(row, prefix=""):
        return [f"{100 * row[prefix + name]:.2f}" for name in ("precision", "recall", "f1")]

    def theirs(label):
        return re.findall(r"([\d.]+)%", re.search(rf"{label}\s*(P =.*)", official)[1])

    assert own(figures, "macro_") == theirs(r"MACRO-averaged result \(excluding Other\):")
    assert own(figures, "micro_") == theirs(r"Micro-averaged result \(excluding Other\):")
    assert len(figures["relations"]) == len(re.findall(r"\w-\w+ : +P", official))
    for name, row in figures["relations"].items():
        assert own(row) == theirs(f"{name} :")
    assert f"{100 * figures['accuracy']:.2f}" == re.search(r"as Wrong\).* ([\d.]+)%", official)[1]


@needs_data
@pytest.mark.parametrize(
    ("name", "record", "rows"),
    [
        ("TRAIN_FILE.TXT", Instance, 8000),
        ("TEST_FILE_FULL.TXT", Instance, 2717),
        ("TEST_FILE.txt", Marked, 2717),
    ],
)
def test_the_published_files_are_read_whole(name, record, rows):
    assert len({row.id for row in read_file(File(str(SEMEVAL / name), name), record)}) == rows
