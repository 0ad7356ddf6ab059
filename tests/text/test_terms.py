"""The linker on biomedical terms, dotted initials and pinned names."""

import pyarrow as pa
import pytest
from support import aligned, name_index

from relpipe.config import Linker
from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Entity
from relpipe.text.entities import merge_entities
from relpipe.text.name_index import NameIndex
from relpipe.text.tracing import refusal
from relpipe.text.type_signatures import ArgumentTypes
from relpipe.text.variants import learn_synonyms


def ids(text, index, title=None):
    return [m["entity_id"] for row in aligned(text, index, title) for m in row["mentions"]]


def annotated(*abstracts):
    """An index from records laid out as PubTator's. An abstract is a list of "id=name"."""
    rows = [
        dict(zip(("entity_id", "name"), mention.split("="), strict=True), line=100 * number + line)
        for number, mentions in enumerate(abstracts)
        for line, mention in enumerate(mentions)
    ]
    no_ids = pa.array([], pa.string())
    return NameIndex.build(
        merge_entities(pa.Table.from_pylist(rows, SCHEMAS[Entity])),
        pa.table({"head_id": no_ids, "tail_id": no_ids}),
        ArgumentTypes.of([]),
        Linker(),
    )


def test_gene_symbols_do_not_make_a_kb_one_of_proper_names():
    kb = {"a": "aspirin", "f": "fever", "g1": "TP53", "g2": "Nrf2", "g3": "Keap1", "g4": "EGFR"}
    assert ids("Daily Aspirin Induces Nrf2 Expression", kb) == ["a", "g2"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("IL6 and IL 6 rose.", ["il6", "il6"]),
        ("PPAR-gamma fell.", ["ppar"]),
        ("It is seen in Parkinson disease.", ["pd"]),
        ("Pro is pro forma.", ["proline"]),
        ("The nod-like receptor protein 3 (NLRP3) rose. NLRP3 fell.", ["nlrp3", "nlrp3"]),
        ("The peak deflection (PD) rose. PD fell.", []),
    ],
)
def test_symbols_and_other_spellings(text, expected):
    kb = {"il6": "interleukin-6|IL-6", "ppar": "PPARgamma", "nlrp3": "NLRP3"}
    kb |= {"pd": "parkinson's disease|PD", "proline": "proline|Pro"}
    assert ids(text, kb) == expected


def test_words_that_mostly_tell_entities_apart_are_no_synonyms():
    names = [[f"renal {x}", f"kidney {x}", f"hepatic {x}"] for x in ("injury", "toxicity")]
    for x in ("failure", "cyst", "tumor"):
        names += [[f"renal {x}"], [f"hepatic {x}"]]
    assert learn_synonyms(names)["renal"] == ["kidney"]


MICE = ["mouse=mice", "mouse=mouse", "m6=IL-6"]
PEOPLE = ["human=patients", "human=human", "h6=IL-6"]


def test_a_shared_name_means_the_entity_that_keeps_the_same_company():
    index = annotated(*[MICE] * 4, *[PEOPLE] * 8)
    assert ids("IL-6 rose in mice.", index) == ["m6", "mouse"]
    assert ids("IL-6 rose in patients.", index) == ["h6", "human"]
    assert ids("IL-6 rose.", index) == ["h6"]


@pytest.mark.parametrize(("n_alone", "expected"), [(1, []), (5, ["damage"])])
def test_a_name_that_is_mostly_a_piece_of_others_does_not_link_alone(n_alone, expected):
    longer = [f"{organ}={organ} damage" for organ in ("liver", "lung", "brain", "nerve", "skin")]
    index = annotated(*[MICE] * 4, longer, ["damage=damage"] * n_alone)
    assert ids("The storm did damage.", index) == expected


def test_a_list_of_terms_says_nothing_of_how_often_each_stands_alone():
    kb = {organ: f"{organ} cancer|{organ} tumor" for organ in ("liver", "lung", "brain", "skin")}
    kb |= {"bone": "bone cancer", "cancer": "cancer"}
    assert ids("It causes cancer.", kb) == ["cancer"]


@pytest.mark.parametrize("has_pages", [False, True])
@pytest.mark.parametrize("alias", ["U.K.", "UK"])
@pytest.mark.parametrize(
    "text",
    [
        "She moved to the U.K. in 1990.",
        "She lives in the U.K.",
        "The U.K. is large.",
        "She left the U.K in 1990.",
        "She left the U. K. in 1990.",
        "It is a U.K.-based firm.",
    ],
)
def test_dotted_initials_link_in_a_plain_sentence(text, alias, has_pages):
    kb = {"uk": f"United Kingdom|{alias}", "miami": "University of Miami|The U"}
    pages = {key: {"name": names, "page": names.split("|")[0]} for key, names in kb.items()}
    assert ids(text, pages if has_pages else kb) == ["uk"]


def test_a_piece_of_dotted_initials_is_no_name():
    kb = {"us": "United States|U.S.", "sa": "South Australia|S.A."}
    assert ids("It left the U.S.S.R. for the R.S.A. in 1990.", kb) == []


def test_the_initials_of_an_obscure_entity_in_an_encyclopedia_need_support():
    kb = {f"e{n}": f"Place{n}" for n in range(60)}
    kb["bc"] = {"name": "British Columbia|B.C.", "page": "British Columbia"}
    index = name_index(kb, [(f"e{n}", "x") for n in range(60)])
    assert ids("It fell in 300 B.C. to them.", index) == []


@pytest.mark.parametrize(
    ("name", "title", "text"),
    [
        ("York", "York, Maine", "York is a town."),
        ("York", "York de Oro", "York de Oro is a town."),
        ("York", "Kit York", "Kit (born 1964) sang. He toured. York left."),
        ("AD", None, "The arterial diameter (AD) fell."),
        ("Sabrina", None, 'She was in "Sabrina" (1995).'),
        ("Sabrina", "Sabrina", "Sabrina is a 1995 movie."),
    ],
)
def test_a_pinned_name_links_where_a_rule_would_drop_it(name, title, text):
    kb = {"e": {"name": name, "description": "1954 film" if name == "Sabrina" else None}}
    assert ids(text, kb, title) == []
    index = name_index(kb, pin={name: "e"})
    assert ids(text, index, title) == ["e"]
    start = text.index(name)
    assert refusal(text, title, start, start + len(name), "e", index) is None


@pytest.mark.parametrize(("pinned", "mention"), [("york", "York"), ("kit", "Kitty Jo York")])
def test_a_pin_replaces_a_longer_link_only_if_that_is_to_another_entity(pinned, mention):
    index = name_index({"kit": "Kit York", "york": "York"}, pin={"York": pinned}, case="ignore")
    (row,) = aligned("Kitty Jo York (born 1964) sang.", index, "Kit York")
    found = [
        (row["text"][m["char_start"] : m["char_end"]], m["entity_id"]) for m in row["mentions"]
    ]
    assert found == [(mention, pinned)]
