"""A file or a Delta table that is read in pieces gives the rows of the whole."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from hypothesis import given
from hypothesis import strategies as st
from support import last_counts, sql

from relpipe.config import load_config
from relpipe.formats import pieces as cutting
from relpipe.formats.batches import read_batches
from relpipe.formats.delta_files import data_files
from relpipe.formats.files import find_files
from relpipe.formats.records import Document
from relpipe.stages.build_bags import build_bags


def rows(files):
    return [row for batch in read_batches(files, Document) for row in batch.to_pylist()]


def cut(files, size):
    return cutting.pieces(files, Document, None, size, lambda all_: [*map(cutting.measure, all_)])


def listed(path):
    return find_files([str(path)], "corpus")


def documents(numbers, **more):
    return pa.Table.from_pylist([{"id": str(n), "text": f"Text {n}.", **more} for n in numbers])


LINES = st.sampled_from(['{"text": "é"}', '{"text": "' + "long " * 20 + '"}', "", "{broken"])


@given(
    lines=st.lists(st.tuples(LINES, st.sampled_from(["\n", "\r\n", "\r"])), max_size=12),
    size=st.integers(1, 60),
    block=st.integers(1, 20),
    last=LINES,
)
def test_json_lines_keep_their_line_numbers(tmp_path_factory, lines, size, block, last):
    file = tmp_path_factory.mktemp("lines") / "a.jsonl"
    text = '\ufeff{"text": "first"}\n' + "".join(map("".join, lines)) + last
    file.write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cutting, "_BLOCK", block)
        assert rows(cut(listed(file), size)) == rows(listed(file))


def test_only_lines_and_row_groups_are_cut(tmp_path):
    table = documents(range(100))
    pq.write_table(table.drop_columns("id"), tmp_path / "a.parquet", row_group_size=7)
    (tmp_path / "b.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    (tmp_path / "c.json").write_text(json.dumps(table.to_pylist(), indent=1))
    parts = cut(listed(tmp_path), 500)
    n_parts = [sum(part.uri == file.uri for part in parts) for file in listed(tmp_path)]
    assert n_parts[0] > 3 and n_parts[1] > 3 and n_parts[2] == 1
    assert sorted(rows(parts), key=str) == sorted(rows(listed(tmp_path)), key=str)


def contents(files):
    return sorted((row["doc_id"], row["title"], row["text"]) for row in rows(files))


def test_a_delta_tables_files_give_its_current_rows(tmp_path):
    write_deltalake(tmp_path, documents(range(5), day="1 May: 5%"), partition_by="day")
    before = data_files(*listed(tmp_path))
    more = documents(range(5, 9), day="2", title="T")
    write_deltalake(tmp_path, more, mode="append", schema_mode="merge")
    DeltaTable(tmp_path).delete("id = '6'")
    files = data_files(*listed(tmp_path))
    assert [file.uri for file in files[:1]] == [file.uri for file in before] and len(files) == 2
    assert contents(files) == contents(listed(tmp_path)) and len(contents(files)) == 8


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (documents(range(3)).drop_columns("id"), {}),
        (documents(range(3), title="T"), {"partition_by": "title"}),
    ],
)
def test_a_table_whose_files_lack_a_column_stays_whole(tmp_path, table, options):
    write_deltalake(tmp_path, table, **options)
    assert data_files(*listed(tmp_path)) == listed(tmp_path)


@pytest.mark.spark
@pytest.mark.parametrize(
    "feature", ["'delta.enableDeletionVectors' = true", "'delta.columnMapping.mode' = 'name'"]
)
def test_a_table_whose_files_would_mislead_stays_whole(spark, tmp_path, feature):
    values = "SELECT /*+ COALESCE(1) */ string(id) AS id, 'A text.' AS text FROM range(3)"
    spark.sql(f"CREATE TABLE delta.`{tmp_path}` USING delta TBLPROPERTIES ({feature}) AS {values}")
    spark.sql(f"DELETE FROM delta.`{tmp_path}` WHERE id = '1'")
    assert data_files(*listed(tmp_path)) == listed(tmp_path)
    assert [doc_id for doc_id, *_ in contents(listed(tmp_path))] == ["0", "2"]


@pytest.mark.spark
def test_tasks_share_a_file_and_read_only_what_was_appended_to_a_table(spark, folder, monkeypatch):
    monkeypatch.setattr("relpipe.corpus.ingesting._TASK_BYTES", 10_000)
    write_deltalake(folder / "pages", documents(["a", "b"]))
    (first,) = (folder / "pages").glob("*.parquet")
    config = load_config(folder / "relpipe.yaml", ["corpus.paths=[corpus.jsonl,pages]"])
    build_bags(config)
    whole = sorted((row["doc_id"], row["line"]) for row in rows(listed(folder / "corpus.jsonl")))
    stored = sql(folder, "SELECT doc_id, line FROM documents WHERE source LIKE '%.jsonl'")
    assert sorted(stored) == whole

    first.write_bytes(b"This would stop a run that read it.")
    write_deltalake(folder / "pages", documents(["c"]), mode="append")
    build_bags(config)
    assert last_counts(folder)["corpus.main"]["changes"] == {"linked": 1, "removed": 0}
