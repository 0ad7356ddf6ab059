import bz2
import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from compression import zstd
from deltalake import write_deltalake
from support import read

from relpipe.errors import UserError
from relpipe.formats import files, plain_text, streams
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Reject, Triple

WIKI = '<doc id="7" url="u" title=""Weird" &amp; Al">\n"Weird" & Al\n\nA < b.\nMore.\n</doc>\n'


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("w", bytes),
        ("w.gz", gzip.compress),
        ("w.bz2", bz2.compress),
        ("w.XZ", lzma.compress),
        ("w.zst", zstd.compress),
    ],
)
def test_a_doc_loses_its_title_line_and_keeps_its_text(tmp_path, name, pack):
    content = pack(("\ufeff" + WIKI.replace("\n", "\r\n")).encode())
    assert read(tmp_path, content, Document, name) == [
        Document(1, "7", '"Weird" & Al', "u", "A < b.\nMore.")
    ]


def test_an_unclosed_doc_is_rejected_and_the_next_is_read(tmp_path):
    first, second, third = read(tmp_path, '<doc id="1">\nlost\n' + WIKI + "stray\n", Document)
    assert first == Reject(1, "<doc> is never closed")
    assert second.doc_id == "7"
    assert third == Reject(9, "text outside any <doc>")


def test_bad_json_lines_are_rejected_by_line_and_cause(tmp_path):
    content = b'{"ID": 1, "Text": "a"}\n\n{"id": 2}\n{"id"\n{"text": 1.5e}\n[]\n{"text": "b"}'
    first, *rejects, last = read(tmp_path, content, Document)
    assert (first.doc_id, first.text, last.doc_id) == ("1", "a", "input:7")
    assert [(line, reason[:14]) for line, reason, _ in rejects] == [
        (3, "no column text"),
        (4, "not valid JSON"),
        (5, "not valid JSON"),
        (6, "expected a JSO"),
    ]


def test_a_text_file_is_one_document_also_inside_a_zip_archive(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", "One. \r\nTwo.\r\n")
    (document,) = read(tmp_path, packed.getvalue(), Document, "a.zip")
    assert (document.doc_id, document.text) == ("a.zip", "One.\nTwo.")


@pytest.mark.parametrize(("name", "pack"), [("w.gz", gzip.compress), ("w.zst", zstd.compress)])
def test_a_cut_off_or_false_archive_is_an_error_and_not_a_shorter_corpus(tmp_path, name, pack):
    for content in (pack(WIKI.encode() * 5000)[:-30], WIKI):
        with pytest.raises(UserError, match=f"{name}: cannot be read"):
            read(tmp_path, content, Document, name)


def test_a_gzip_bomb_is_refused_at_the_record_limit(tmp_path):
    bomb = gzip.compress(b"a" * (1 << 20)) * 2000
    with pytest.raises(UserError, match="line 1: over 20,000,000 characters"):
        read(tmp_path, bomb, Document, "bomb.txt.gz")


def test_folders_and_globs_skip_hidden_files_and_name_files_apart(tmp_path):
    for name in ("c/a/1.txt", "c/b/1.txt", "c/.hidden", "c/_SUCCESS"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    assert [f.name for f in files.find_files([f"{tmp_path}/c"], "k")] == ["c/a/1.txt", "c/b/1.txt"]
    assert [f.name for f in files.find_files([f"{tmp_path}/c/*/1.txt"], "k")] == [
        "a/1.txt",
        "b/1.txt",
    ]
    with pytest.raises(UserError, match=r"k: no file at .*missing"):
        files.find_files([f"{tmp_path}/missing"], "k")


ROWS = [
    {"key": 1, "headline": "A, b", "body text": 'He said "hi".\n\nBye'},
    {"key": 2, "headline": None, "body text": ""},
]
COLUMNS = {"id": "key", "title": "Headline", "text": "body text"}


def saved_as(kind, folder):
    frame, file = pd.DataFrame(ROWS), folder / f"corpus.{kind}"
    if kind == "delta":
        write_deltalake(file, pa.Table.from_pandas(frame.assign(key=9)))
        write_deltalake(file, pa.Table.from_pandas(frame), mode="overwrite")
    elif kind == "parquet":
        frame.to_parquet(file)
    elif kind in ("json", "jsonl"):
        frame.to_json(file, orient="records", lines=kind == "jsonl", indent=2 * (kind == "json"))
    else:
        frame.to_csv(file, sep={"csv": ";", "tsv": "\t"}[kind], index=False, encoding="utf-8-sig")
    return str(file)


@pytest.mark.parametrize("kind", ["csv", "tsv", "json", "jsonl", "parquet", "delta"])
def test_every_container_gives_the_same_documents_under_the_configs_column_names(tmp_path, kind):
    (file,) = files.find_files([saved_as(kind, tmp_path)], "k", COLUMNS)
    assert [row[1:] for row in read_file(file, Document)] == [
        ("1", "A, b", None, 'He said "hi".\n\nBye', None),
        ("2", None, None, "", None),
    ]


@pytest.mark.parametrize("kind", ["csv", "parquet", "delta"])
def test_a_missing_text_column_lists_those_that_there_are(tmp_path, kind):
    (file,) = files.find_files([saved_as(kind, tmp_path)], "k")
    with pytest.raises(UserError, match="no column text among key, headline, body text"):
        list(read_file(file, Document))


def test_an_unclosed_quote_spoils_only_its_own_row(tmp_path):
    rows = read(tmp_path, 'id,text\n1,"open\n2,fine\n3,"quoted"\n', Document, "c.csv")
    assert [(type(row), row.line) for row in rows] == [(Reject, 2), (Document, 3), (Document, 4)]


def test_own_mentions_may_have_several_ids_or_none(tmp_path):
    mentions = [{"id": "D1|m.0a", "start": 0, "end": 2}, {"id": -1, "start": 3, "end": 4}]
    lines = [{"text": "ab c", "mentions": mentions}, {"text": "a", "mentions": mentions}]
    good, bad = read(tmp_path, "\n".join(map(json.dumps, lines)), Document)
    assert good.mentions == [("D1", 0, 2, None), ("/m/0a", 0, 2, None)]
    assert bad == Reject(2, "the mention at 0 to 2 covers no word of the text")


PUBTATOR = """7|t|Tea.
7|a|It eases eye and ear pain.
7\t0\t3\tTea\tChemical\tC1
7\t14\t30\teye and ear pain\tDisease\tD1|D2\teye pain|ear pain
7\t5\t7\tIt\tChemical\t-1
7\tCID\tC1\tD2
8|t|Coffee.
8\t1\t4\tTea\tChemical\tC1
"""


def test_pubtator_is_a_corpus_and_a_kb(tmp_path):
    document, reject = read(tmp_path, PUBTATOR, Document)
    assert [(m.entity_id, document.text[m.char_start : m.char_end]) for m in document.mentions] == [
        ("C1", "Tea"),
        ("D1", "eye and ear pain"),
        ("D2", "eye and ear pain"),
    ]
    assert reject == Reject(7, "line 8: the text at 1 to 4 is not Tea")
    assert read(tmp_path, PUBTATOR, Triple)[0] == (6, "C1", "CID", "D2")
    assert [entity.name for entity in read(tmp_path, PUBTATOR, Entity)[:3]] == [
        "Tea",
        "eye pain",
        "ear pain",
    ]


def test_docred_ids_are_the_title_and_the_entitys_index(tmp_path):
    entities = [
        [{"name": "A", "sent_id": 0, "pos": [0, 1]}],
        [{"name": "B C", "sent_id": 1, "pos": [1, 3], "type": "LOC"}],
    ]
    content = json.dumps(
        [
            {
                "title": "T",
                "vertexSet": entities,
                "sents": [["A", "."], ["In", "B", "C"]],
                "labels": [{"h": 1, "t": 0, "r": "P1"}],
            }
        ]
    )
    (document,) = read(tmp_path, content, Document)
    assert (document.text, document.mentions) == (
        "A .\nIn B C",
        [("T#0", 0, 1, None), ("T#1", 7, 10, "LOC")],
    )
    assert read(tmp_path, content, Triple) == [(1, "T#1", "P1", "T#0")]


def test_conllu_without_text_comments_is_spelt_out_from_its_tokens(tmp_path):
    def token(number, form, misc="_"):
        return f"{number}\t{form}" + "\t_" * 7 + f"\t{misc}\n"

    first = (
        token(1, "Vino")
        + token("2-3", "del")
        + token(2, "de")
        + token(3, "el")
        + token(4, "mar", "SpaceAfter=No")
        + token(5, ".")
    )
    (document,) = read(tmp_path, f"# newdoc id = d\n{first}\n{token(1, 'Fin')}", Document)
    assert (document.doc_id, document.text) == ("d", "Vino del mar.\nFin")


@pytest.mark.parametrize(
    ("piece", "message"),
    [(b"\n", "expands over 500-fold"), (b"[", "nested over")],
)
def test_bombs_of_many_lines_or_brackets_are_refused(tmp_path, piece, message, monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD_CHARACTERS", 100_000)
    with pytest.raises(UserError, match=message):
        read(tmp_path, gzip.compress(piece * (1 << 20)) * 100, Entity, "bomb.gz")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.jsonl", '// exported\n{"id": 7, "text": "a"}'),
        ("c.csv", "id,text\ntotal\n7,a"),
        ("w", "# dump\n" + WIKI),
    ],
)
def test_a_stray_line_is_rejected_and_does_not_change_the_format(tmp_path, name, content):
    stray, document = read(tmp_path, content, Document, name)
    assert (type(stray), document.doc_id) == (Reject, "7")


def test_a_very_long_text_file_becomes_several_documents_and_loses_no_line(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_text, "PART_CHARACTERS", 10)
    parts = read(
        tmp_path,
        "# # # # # # # # # # # # # # # # # # # # # # # # # # # # # # # #.\nTwo.\nThree.\nFour.",
        Document,
        "a.txt",
    )
    assert [(part.doc_id, part.text[-11:]) for part in parts] == [
        ("a.txt", " # # # # #."),
        ("a.txt:2", "Two.\nThree."),
        ("a.txt:4", "Four."),
    ]


def test_a_gzip_file_with_a_damaged_block_names_the_file(tmp_path):
    packed = bytearray(gzip.compress(b'{"text": "Lima is in Peru."}\n' * 50))
    packed[10] |= 0b110  # a type of block that does not exist
    with pytest.raises(UserError, match=r"a\.jsonl\.gz: cannot be read"):
        read(tmp_path, bytes(packed), Document, "a.jsonl.gz")
