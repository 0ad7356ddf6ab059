import shutil
import subprocess

import openpyxl
import pytest
from support import read, sql

from relpipe.config import load_config
from relpipe.curation.verdicts import read_verdicts
from relpipe.errors import UserError
from relpipe.formats.records import Verdict
from relpipe.stages.review import export_review, import_review
from relpipe.stages.score import score

HEADER = "verdict,head_id,relation,tail_id,note\n"


def filled_in(config, file):
    """The exported sheet, with no for Cusco and yes for every other fact."""
    export_review(config, file)
    book = openpyxl.load_workbook(file)
    for row in book.active.iter_rows(min_row=2):
        row[0].value = "no" if row[3].value == "Cusco" else "Yes"
    book.save(file)
    return book.active


@pytest.mark.spark
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize(
    ("start", "saved_as"), [("xlsx", "ods"), ("xlsx", "xlsx"), ("xlsx", "csv"), ("csv", "xlsx")]
)
def test_verdicts_survive_libreoffice_and_text_stays_text(
    config, tmp_path, tmp_path_factory, start, saved_as
):
    file, profile = tmp_path / f"review.{start}", tmp_path_factory.getbasetemp() / "office"
    if start == "xlsx":
        filled_in(config, file)
    else:
        export_review(config, file)
        file.write_text(file.read_text().replace("\n,", "\nyes,"))
    target = {"csv": "csv:Text - txt - csv (StarCalc):59,34,76"}.get(saved_as, saved_as)
    command = [
        "soffice",
        f"-env:UserInstallation={profile.as_uri()}",
        "--headless",
        "--convert-to",
        target,
    ]
    command += ["--infilter=CSV:44,34,76"] * (start == "csv")  # as its import dialog would
    subprocess.run([*command, "--outdir", tmp_path / "out", file], check=True, capture_output=True)

    saved = tmp_path / "out" / f"review.{saved_as}"
    before, after = (  # A cell with two sentences takes two lines of a CSV file, but one row.
        [v | {"source": 0, "line": 0} for v in read_verdicts([str(each)])] for each in (file, saved)
    )
    assert before == after
    assert len(after) > 5
    if saved_as == "xlsx":
        cells = [cell for row in openpyxl.load_workbook(saved).active for cell in row]
        assert {cell.data_type for cell in cells if "=1+1 <script>" in str(cell.value)} == {"s"}


@pytest.mark.spark
def test_verdicts_overrule_the_model_feed_training_and_survive_rescoring(scored, tmp_path):
    folder = shutil.copytree(scored, tmp_path / "copy")
    config, sheet = load_config(folder / "relpipe.yaml"), tmp_path / "review.xlsx"
    n = filled_in(config, sheet).max_row - 1
    with pytest.raises(UserError, match="may hold verdicts"):
        export_review(config, sheet)
    assert import_review(config, [str(sheet)]).counts["verdicts"] == {"read": n, "new": n}

    judged = """SELECT verdict, accepted, count(*) FROM facts
                WHERE verdict IS NOT NULL GROUP BY 1, 2 ORDER BY 1"""
    assert sql(folder, judged) == [(False, False, 1), (True, True, n - 1)]
    assert sql(folder, "SELECT sum(n_reviews) FROM relation_metrics") == [(n,)]
    learnt = """SELECT array_has(labels, relation)
                FROM reviews JOIN examples USING (head_id, tail_id) WHERE verdict"""
    assert set(sql(folder, learnt)) == {(True,)}

    score(load_config(folder / "relpipe.yaml", ["score.min_score=1"]))
    assert sql(folder, judged) == [(True, True, n - 1)]
    assert sql(folder, "SELECT count(*) FROM evidence WHERE rank = 1") == sql(
        folder, "SELECT count(*) FROM facts"
    )

    (tmp_path / "typo.csv").write_text(HEADER + "yes,peru,capital,lima,\nyes,pero,capital,lima,\n")
    with pytest.raises(UserError, match=r"typo\.csv line 3: the lake has never had the fact pero"):
        import_review(config, [str(tmp_path / "typo.csv")])


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "yes,'=a,r,b,\n,c,r,d,\nno,e,r,f,why\n",
        "My review\n\nNote;Tail ID;Relation;Head ID;Verdict\r\n"
        ";b;r;'=a;TRUE\r\n;;;;\r\nwhy;f;r;e; N \r\n",
    ],
)
def test_a_verdict_file_may_be_saved_in_many_ways(tmp_path, content):
    rows = [row[1:] for row in read(tmp_path, content, Verdict, "review.csv")]
    assert rows == [("=a", "r", "b", True, None, False), ("e", "r", "f", False, "why", False)]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("a.csv", "perhaps,a,r,b,\n", r"a\.csv line 2: the verdict perhaps is neither yes nor no"),
        (
            "a.csv",
            "yes,a,r,b,\nno,a,r,b,\n",
            r"line 3: .* line 2 gives this fact the opposite verdict",
        ),
        ("a.csv", ",a,r,b,\n", "holds no verdict"),
        ("a.xlsx", "yes,a,r,b,\n", "cannot be read as a workbook"),
    ],
)
def test_a_slip_in_a_verdict_file_stops_the_import(tmp_path, name, rows, message):
    (tmp_path / name).write_text(HEADER + rows)
    with pytest.raises(UserError, match=message):
        read_verdicts([str(tmp_path / name)])
