"""Finding a table's separator, header and columns, or saying what is in doubt."""

import csv
import io
import time

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import read

from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.formats.kb_files import kb_files, read_relations
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Reject, Relation, Triple, Verdict

FACTS = [("Peru", "capital", "Lima"), ("Norway", "capital", "Oslo"), ("Chile", "borders", "Peru")]
BODY = "".join("\t".join(fact) + "\n" for fact in FACTS)
WD = "http://www.wikidata.org/"


def values(tmp_path, content, record, name="input", **options):
    return [row[1:] for row in read(tmp_path, content, record, name, **options)]


def kb_with(tmp_path, name, content, **keys):
    (tmp_path / name).write_text(content)
    return load_config({"kb": {"triples": str(tmp_path / name)} | keys}).kb


TABLES = {
    Triple: [("head", "relation", "tail"), *FACTS],
    Entity: [("id", "name", "aliases"), ("a", "New York, NY", "NYC|Gotham"), ("b", "Lima", "")],
    Relation: [("relation", "name"), ("P36", "capital"), ("P47", "shares a border")],
    Document: [("id", "text"), ("1", 'A "b"; c,\nd.'), ("2", "# Heading")],
    Instance: [("sentence", "relation", "head", "tail"), ("Lima, Peru.", "in", "Lima", "Peru")],
    Verdict: [("head_id", "relation", "tail_id", "verdict"), ("a", "r", "b", "yes")],
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    record=st.sampled_from(list(TABLES)),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    above=st.sampled_from(["", "\ufeff", "My table\n", "Exported, at last\n\n", "# note\n" * 300]),
    has_empty_rows=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_reads_the_same_however_it_was_saved(
    tmp_path, record, separator, line_end, case, above, has_empty_rows, quoting
):
    header, *rows = TABLES[record]
    clean, saved = io.StringIO(), io.StringIO()
    csv.writer(clean).writerows(TABLES[record])
    gap = [[""] * len(header), []] * has_empty_rows
    csv.writer(saved, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(
        [list(map(case, header)), *gap, *rows, *gap]
    )
    expected = values(tmp_path, clean.getvalue(), record, "t.csv")
    assert len(expected) == len(rows)
    content = (above + saved.getvalue()).replace("\n", line_end)
    assert values(tmp_path, content, record, "t.csv") == expected


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(
    record=st.sampled_from(list(TABLES)),
    pieces=st.lists(st.sampled_from([*'\t,;| "\n\n#', "id", "name", "text", "relation", "a1"])),
    options=st.sampled_from([{}, {"header": True}, {"header": False}, {"pair_relation": "r"}]),
    columns=st.sampled_from([{}, {"text": 2, "tail": 2, "aliases": "3+"}, {"id": "a1"}]),
)
def test_any_table_gives_records_or_a_message(tmp_path, record, pieces, options, columns):
    try:
        rows = read(tmp_path, "".join(pieces), record, "t.csv", columns=columns, **options)
    except UserError as error:
        assert "t.csv line" in str(error)
    else:
        assert all(isinstance(row, record | Reject) for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        "entity1\tentity2\trelationship\n" + BODY,
        "country\tlink\tcity\n" + BODY,
        "land\tbeziehung\tstadt\n" + BODY,
        "drug,effect,gene\nD1,binds,G7\nD2,blocks,G9\n",
        "0,1,2\na,r,b\n",
        "头实体,关系,尾实体\n" + "甲,父亲,乙\n丙,母亲,丁\n" * 4,
        "My KB\n\nfrom;type;to\na;r;b\n",
    ],
)
def test_a_first_row_that_may_be_a_header_is_never_a_record(tmp_path, content):
    with pytest.raises(UserError, match=r"line \d: .* may be a header.*kb\.header\.triples"):
        read(tmp_path, content, Triple, section="kb.triples")
    as_header, as_record = (values(tmp_path, content, Triple, header=h) for h in (True, False))
    assert as_record[1:] == as_header != []


@pytest.mark.parametrize(
    "content",
    [BODY, BODY.replace("\t", " "), "# From an atlas, 2nd edition, 1999\n" + BODY + "# The end\n"],
)
def test_triples_need_no_header(tmp_path, content):
    assert values(tmp_path, content, Triple) == FACTS


def test_a_heading_word_that_recurs_is_a_value(tmp_path):
    assert len(read(tmp_path, "dog\ttype\tanimal\noak\ttype\tplant\n", Triple)) == 2


def test_records_above_a_header_do_not_vanish(tmp_path):
    with pytest.raises(UserError, match="line 4: this looks like a header, but line 3"):
        read(tmp_path, BODY + "head\trelation\ttail\n" + BODY, Triple)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_columns_can_be_chosen_by_position(tmp_path, kind):
    frame = pd.DataFrame([(t, "Q1", h, r) for h, r, t in FACTS], columns=[*"wxyz"])
    file, columns = tmp_path / f"t.{kind}", {"head": 3, "relation": 4, "tail": 1}
    if kind == "parquet":
        frame.to_parquet(file)
    else:
        (frame.to_csv if kind == "csv" else frame.to_excel)(file, header=False, index=False)
    assert values(tmp_path, file.read_bytes(), Triple, file.name, columns=columns) == FACTS


def test_positions_do_not_make_a_header_a_document(tmp_path):
    options = {"columns": {"id": 1, "text": 2}, "section": "corpus"}
    assert len(read(tmp_path, "id,text\n1,A b.\n", Document, **options)) == 1
    with pytest.raises(UserError, match=r"set corpus\.header to true or false"):
        read(tmp_path, "nr,inhalt\n1,A b.\n", Document, **options)


def test_a_position_is_counted_from_1():
    with pytest.raises(UserError, match=r"corpus\.columns\.id: give a heading, or a position"):
        load_config({"corpus": {"paths": "c", "columns": {"id": 0}}})


def test_without_a_header_many_cells_past_the_name_are_aliases(tmp_path):
    content = "Q1\tLima\ta\tb\tc\td\nQ2\tPeru\te\nQ3\tOslo\n"
    assert [row[1:5] for row in read(tmp_path, content, Entity)] == [
        ("Q1", "Lima", [*"abcd"], None),
        ("Q2", "Peru", ["e"], None),
        ("Q3", "Oslo", [], None),
    ]


def test_a_fourth_cell_is_a_description_unless_that_is_in_doubt(tmp_path):
    regular, ragged = "Q1\tLima\ta\tb\nQ2\tPeru\tc\td\n", "Q1\tLima\ta\tb\nQ2\tPeru\tc\n"
    assert read(tmp_path, regular, Entity)[0].description == "b"
    with pytest.raises(UserError, match=r"line 1: cell 4 may be an alias .*aliases: 3\+"):
        read(tmp_path, ragged, Entity)
    assert read(tmp_path, ragged, Entity, columns={"aliases": "3+"})[0].aliases == ["a", "b"]


def test_a_list_of_pairs_may_have_a_header(tmp_path):
    content = "source,target\nAnna Vell,Boris Tann\n"
    assert values(tmp_path, content, Triple, pair_relation="r") == [
        ("Anna Vell", "r", "Boris Tann")
    ]
    with pytest.raises(UserError, match=r"kb\.pair_relation"):
        read(tmp_path, content, Triple)


@pytest.mark.parametrize(
    "content",
    [
        "26766292\ttreat\tMESH:D1\tMESH:D2\n",
        "26766292\ttreat\tChemical|MESH:D1\tDisease|MESH:D2\n",
    ],
)
def test_pubtators_relations_may_have_a_file_of_their_own(tmp_path, content):
    assert values(tmp_path, content, Triple, "r.tsv") == [("MESH:D1", "treat", "MESH:D2")]
    backwards = {"relation": 2, "head": 4, "tail": 3}
    assert read(tmp_path, content, Triple, columns=backwards)[0].head_id.endswith("D2")


def test_neo4j_ids_are_kept_apart_by_their_space(tmp_path):
    nodes = "personId:ID(Person),name:string,aliases:string[],:LABEL\n1,Anna,Ann;Annie,Person\n"
    assert values(tmp_path, nodes, Entity) == [
        ("Person:1", "Anna", ["Ann", "Annie"], None, ["Person"], None)
    ]
    edges = ":START_ID(Person),role,:END_ID(Film),:TYPE\n1,lead,1,ACTED_IN\n"
    assert values(tmp_path, edges, Triple) == [("Person:1", "ACTED_IN", "Film:1")]
    assert read(tmp_path, "name:ID,:LABEL\nAnna,Person\n", Entity)[0][1:3] == ("Anna", "Anna")


def test_a_sparql_result_as_tsv_loses_its_brackets_and_tags(tmp_path):
    entities = (
        "?city\t?cityLabel\t?cityAltLabel\n"
        f'<{WD}entity/Q1>\t"The \\"City\\""@en-GB\t"Kings, Rimac"@en\n'
        f'<{WD}entity/Q1>\t"Stadt"@de\t\n'
    )
    columns = {"id": "city", "name": "cityLabel", "aliases": "cityAltLabel"}
    english, german = read(tmp_path, entities, Entity, columns=columns)
    assert (english[1:4], german.is_expected) == (("Q1", 'The "City"', ["Kings", "Rimac"]), True)

    tails = ["<http://example.org/b>", '"7"^^<http://x/int>', f"<{WD}.well-known/genid/1f>"]
    triples = "?s\t?p\t?o\n" + "".join(f"wd:Q1\t<{WD}prop/direct/P1>\t{t}\n" for t in tails)
    fact, *others = read(tmp_path, triples, Triple)
    assert fact[1:] == ("Q1", "P1", "http://example.org/b")
    assert [each.is_expected for each in others] == [True, True]


@pytest.mark.parametrize(
    "content",
    [
        "```\nlocated in\ncapital\n```\n",
        "```tsv\nrelation\tname\nlocated in\ncapital\n```\n",
        "# Relations\n\n| Relation | Name |\n|---|---|\n| located in | |\n| capital | |\n",
        "My relations\n\nrelation\nlocated in\ncapital\nNone\n",
    ],
)
def test_what_surrounds_a_list_of_relations_is_no_relation(tmp_path, content):
    kb = kb_with(tmp_path, "r.txt", content, relations=str(tmp_path / "r.txt"))
    assert [each.name for each in read_relations(kb)] == ["located in", "capital"]


def test_spaces_separate_a_relation_from_its_name_only_after_an_id(tmp_path):
    assert [row[:2] for row in values(tmp_path, "P36 capital\nP47\n", Relation)] == [
        ("P36", "capital"),
        ("P47", "P47"),
    ]
    with pytest.raises(UserError, match="one relation or a relation and its name"):
        read(tmp_path, "located in\nborn in\n", Relation)
    assert read(tmp_path, "located in\nborn in\n", Relation, header=False)[1].name == "born in"


def test_a_relation_with_two_names_stops_the_run(tmp_path):
    kb = kb_with(tmp_path, "r", "P1\ta\nP1\tb\n", relations=str(tmp_path / "r"))
    with pytest.raises(UserError, match="line 2: P1 has another name or phrase on line 1"):
        read_relations(kb)


def test_a_quoted_cell_with_tabs_and_lines_is_still_one_cell(tmp_path):
    (document,) = read(tmp_path, 'id\ttext\n1\t"One\n\tTwo"\n', Document)
    assert document.text == "One\n\tTwo"


def test_many_stray_quotes_take_linear_time(tmp_path):
    started = time.process_time()
    rows = read(tmp_path, "id\tname\taliases\n" + 'e\ta"\t"b\n' * 20_000, Entity)
    assert len(rows) == 20_000
    assert time.process_time() - started < 5


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "id,name\na,Zürich\n",
        '[{"id": "a", "name": "Zürich"}]',
        '@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .\n<a> r:label "Zürich" .',
    ],
)
def test_another_encoding_stops_the_run_until_it_is_named(tmp_path, content, encoding):
    with pytest.raises(UserError, match=r"not UTF-8 text; set kb\.encoding\.entities"):
        read(tmp_path, content.encode(encoding), Entity, section="kb.entities")
    assert read(tmp_path, content.encode(encoding), Entity, encoding=encoding)[0].name == "Zürich"


def test_the_line_of_a_bad_byte_is_named_deep_in_a_file(tmp_path):
    with pytest.raises(UserError, match="line 50001: not UTF-8"):
        read(tmp_path, b"a\tr\tb\n" * 50_000 + b"\xe9\tr\tb\n" + b"a\tr\tb\n" * 9000, Triple)


def test_settings_reach_each_input_and_change_its_stamp(tmp_path):
    plain = kb_with(tmp_path, "t", "from,type,to\na,r,b\n")
    headed = kb_with(tmp_path, "t", "from,type,to\na,r,b\n", header={"triples": True})
    (before,), (after,) = (kb_files(kb, "triples") for kb in (plain, headed))
    assert before.stamp != after.stamp
    assert list(read_file(after, Triple)) == [(2, "a", "r", "b")]
    with pytest.raises(UserError, match="no encoding latin-99"):
        kb_with(tmp_path, "t", "", encoding="latin-99")
