"""Finding the names that the KB lacks, and telling namesakes apart."""

import itertools
import re

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import aligned, documents, name_index

from relpipe.config import BagSettings, Config
from relpipe.lake.schemas import arrow_schema
from relpipe.models.hub import at_commit
from relpipe.models.ner import discovery_of
from relpipe.text.align import Discovery, align
from relpipe.text.namesakes import told_apart
from relpipe.text.tagger import best_tags
from relpipe.text.tags import N_TAGS

KB = {
    "apple": "Apple",
    "jobs": "Steve Jobs",
    "hp": "Hewlett-Packard|HP",
    "ryanair": "Ryanair",
    "france": "France",
    "oslo": "Oslo",
}


@pytest.fixture(scope="module")
def index():
    return name_index(KB)


def links(text, index, title=None, discovery=Discovery()):  # noqa: B008
    return [
        (row["text"][m["char_start"] : m["char_end"]], m["entity_id"])
        for row in aligned(text, index, title, discovery=discovery)
        for m in row["mentions"]
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Apple CEO Steve Jobs spoke on Monday.", ["apple", "jobs"]),
        ("They met France President Steve Jobs.", ["france", "jobs"]),
        ("Shares of Apple Inc. rose.", ["apple"]),
        ("They signed with Apple Records in 1968.", []),
    ],
)
def test_a_title_after_a_name_is_no_part_of_it(index, text, expected):
    assert [entity for _, entity in links(text, index, discovery=None)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('She sang "A Night in Oslo," and left.', ["A Night in Oslo"]),
        ('He played "I Ran (So Far Away)" twice.', ["I Ran (So Far Away)"]),
        ('She said "Nobody lives in Oslo" and left.', ["Oslo"]),
        ('They put "yes" Oslo, France "no" on it.', ["Oslo", "France"]),
    ],
)
def test_a_title_in_quotation_marks_is_one_name(index, text, expected):
    assert [words for words, _ in links(text, index)] == expected


def test_a_pin_links_even_inside_a_longer_name():
    pinned = name_index(KB, pin={"Apple": "apple"})
    assert links("They signed with Apple Records.", pinned, discovery=None) == [("Apple", "apple")]


def test_a_found_name_that_the_kb_has_is_that_entity(index):
    text = "Ryanair CEO Michael O'Leary said that HP had sold it printers."
    assert [entity for _, entity in links(text, index)] == ["ryanair", "new:michael_o'leary", "hp"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She was born in Houston, Texas.", ["houston"]),
        ("It lies in the Free State of Saxony, Germany.", ["new:free_state_of_saxony", "germany"]),
        ("He met Anna Berg of Saxony, Germany.", ["new:anna_berg", "germany"]),
        ("She was born in Saxony, Texas.", ["new:saxony", "texas"]),
    ],
)
def test_a_place_is_new_only_if_its_region_shows_a_namesake(text, expected):
    places = {
        "houston": ("Houston|Houston, Texas", "county seat of Harris County"),
        "saxony": ("Saxony", "state of Germany"),
        "germany": ("Germany", "country in Europe"),
        "texas": ("Texas", "part of the United States"),
        "waco": ("Waco, Texas", "city"),
    }
    kb = {
        key: {"name": names, "page": names.split("|")[0], "description": about}
        for key, (names, about) in places.items()
    }
    assert [entity for _, entity in links(text, name_index(kb))] == expected


def test_a_name_does_not_end_in_a_hyphen(index):
    text = "United Nations Secretary-General Ban Ki-moon is in the region."
    assert [words for words, _ in links(text, index)] == ["United Nations", "Ban Ki-moon"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("The chairman Karl-Heinz Rummenigge spoke.", ["Karl-Heinz Rummenigge"]),
        ("President Roh Moo-hyun was not in the election.", ["Roh Moo-hyun"]),
        ("It is a town in the Emilia-Romagna region.", ["Emilia-Romagna"]),
        ("She works for an Oslo-based firm.", ["Oslo"]),
        (
            "It is on the Kansas-Missouri border, in Kansas or in Missouri.",
            ["Kansas", "Missouri"] * 2,
        ),
    ],
)
def test_a_hyphen_joins_the_pieces_of_one_name_but_not_two_names(text, names, index):
    assert [words for words, _ in links(text, index)] == names


def test_a_surname_is_its_person_whether_the_kb_has_them_or_not(index):
    text = "Knight was late. Philip Knight met Steve Jobs in Oslo. Then Jobs thanked Knight."
    knight = "new:philip_knight"
    assert [e for _, e in links(text, index)] == [knight, knight, "jobs", "oslo", "jobs", knight]


def test_a_title_its_subject_and_her_pronouns_are_one_entity(index):
    text = "Ingrid Marie Solheim (born 1950) is a chemist. She lives in Oslo. Solheim is retired."
    own = "new:ingrid_solheim"
    assert links(text, index, "Ingrid Solheim") == [
        ("Ingrid Marie Solheim", own),
        ("She", own),
        ("Oslo", "oslo"),
        ("Solheim", own),
    ]


def test_adjectives_common_nouns_and_blocked_names_are_no_entities(index):
    text = "Cheese is a food. The German chemist Otto Brandt made cheese for Hans Weber in Oslo."
    found = links(text, index, "Cheese", Discovery(blocked={"hans weber"}))
    assert found == [("Otto Brandt", "new:otto_brandt"), ("Oslo", "oslo")]


@pytest.mark.parametrize("verb", ["bought", "has bought", "sued"])
def test_a_verb_between_two_names_is_in_neither(index, verb):
    found = links(f"In 1950, Belex Group {verb} Vinton Group.", index)
    assert [words for words, _ in found] == ["Belex Group", "Vinton Group"]


def test_an_ner_model_goes_through_the_same_rules(index):
    try:
        commits = {"owner/moved": at_commit("dslim/bert-base-NER")}
    except OSError as error:
        pytest.skip(str(error))
    assert re.fullmatch("dslim/bert-base-NER@[0-9a-f]{40}", commits["owner/moved"])
    discovery = discovery_of(Config(linker={"ner": "owner/moved"}), commits)
    found = links("Angela Merkel flew to Oslo. Merkel met Ryanair.", index, None, discovery)
    assert [e for _, e in found] == ["new:angela_merkel", "oslo", "new:angela_merkel", "ryanair"]


def sightings(index, texts, first=0):
    found = align(documents(*({"text": t} for t in texts)), index, BagSettings(), Discovery())
    return [
        {"corpus": "main", "doc_id": str(number), **row}
        for number, rows in enumerate(found.sightings.to_pylist(), first)
        for row in rows
        if row["is_new"]
    ]


def with_ids(rows):
    return told_apart(pa.Table.from_pylist(rows, arrow_schema("sightings"))).to_pylist()


SMITHS = [
    "The goalkeeper John Smith saved a penalty for Tranmere Rovers.",
    "Senator John Smith voted against the tobacco subsidy.",
    "Tranmere Rovers have sold their goalkeeper, John Smith.",
]


def test_namesakes_stay_apart_unless_their_contexts_agree(index):
    rows = with_ids(sightings(index, SMITHS))
    first, senator, again = (r["entity_id"] for r in rows if r["name"] == "John Smith")
    assert first == again == "new:john_smith"
    assert senator.startswith("new:john_smith~")


def test_a_well_known_place_takes_sightings_that_agree_with_none(index):
    topics = ["Flooding hit"] * 3 + ["Tourists visit", "Diplomats left"]
    rows = with_ids(sightings(index, [f"{words} Cambodia." for words in topics]))
    assert [row["entity_id"] for row in rows] == ["new:cambodia"] * 5
    assert (
        len(
            {
                row["entity_id"]
                for row in with_ids(
                    sightings(index, ["Flooding hit Cambodia.", "Tourists visit Cambodia."])
                )
            }
        )
        == 2
    )


def test_the_initials_of_a_well_known_place_are_that_place_but_a_persons_are_not():
    known = {"us": "United States", "tb": "Tony Blair"}
    index = name_index(known, [("us", "tb")], discover=True)
    text = "The US Army fought TB in the U.S. and in Peru. It is the pride of the US, they said."
    assert [words for words, entity in links(text, index) if entity in known] == ["U.S.", "US"]


def test_places_go_by_their_regions(index):
    texts = [
        "The glassworks is in Springfield, Illinois.",
        "The glassworks is in Springfield, Missouri.",
        "He died in Springfield, Illinois.",
    ]
    rows = with_ids(sightings(index, texts))
    one, other, again = (r["entity_id"] for r in rows if r["name"] == "Springfield")
    assert one == again != other


def test_a_later_document_changes_no_id_wherever_it_sorts(index):
    stored = with_ids(sightings(index, SMITHS[1:2], first=5))
    added = with_ids(stored + sightings(index, [SMITHS[0], SMITHS[1] + " Again."]))
    goalkeeper, senator = (r["entity_id"] for r in added if r["name"] == "John Smith")
    assert senator == stored[0]["entity_id"] == "new:john_smith" != goalkeeper


WORDS = [
    "Anna",
    "Berg",
    "Oslo",
    "of",
    "the",
    "She",
    "(",
    ")",
    ",",
    ".",
    '"',
    "Inc",
    "AB",
    "\n",
    "é",
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join)


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=4))
def test_a_document_gives_the_same_alone_as_in_a_batch_and_each_mention_is_counted(index, given):
    def found(pairs):
        batch = documents(*({"title": title[:12], "text": text} for title, text in pairs))
        _, sentences, sighted = align(batch, index, BagSettings(), Discovery())
        return list(zip(sentences.to_pylist(), sighted.to_pylist(), strict=True))

    together = found(given)
    assert together == [found([each])[0] for each in given]
    for sentences, sighted in together:
        mentioned = sorted(m["entity_id"] for row in sentences for m in row["mentions"])
        assert mentioned == sorted(r["found_id"] for r in sighted for _ in range(r["n_mentions"]))


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_finds_the_best_of_all_well_formed_taggings(seed):
    random = np.random.default_rng(seed)
    weights, moves = (random.integers(-999, 999, (n, N_TAGS)) for n in (4, N_TAGS))

    def score(tags):
        steps = list(itertools.pairwise([0, *tags]))
        if any(tag and tag % 2 == 0 and before not in (tag - 1, tag) for before, tag in steps):
            return -np.inf
        return weights[range(4), tags].sum() + sum(moves[step] for step in steps)

    best = max(itertools.product(range(N_TAGS), repeat=4), key=score)
    assert tuple(best_tags(np.arange(4)[:, None], np.arange(4) > 0, weights, moves)) == best
