from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st
from support import aligned, documents, name_index

from relpipe.config import BagSettings
from relpipe.formats.records import Mention
from relpipe.text.align import align
from relpipe.text.name_index import open_index

CITIES = {name[0]: name for name in ("Oslo", "Bern", "Lima", "Quito")}


def surfaces(sentence):
    return [sentence["text"][m["char_start"] : m["char_end"]] for m in sentence["mentions"]]


def test_offsets_count_code_points_from_the_start_of_the_sentence():
    (sentence,) = aligned("None here. 😀 é\u00a0Oslo and Bern.", CITIES)
    assert surfaces(sentence) == ["Oslo", "Bern"]


def test_a_sentence_is_never_split_inside_a_name():
    (sentence,) = aligned(
        "They saw Panic! At The Disco in Oslo.", CITIES | {"p": "Panic! At The Disco"}
    )
    assert surfaces(sentence) == ["Panic! At The Disco", "Oslo"]


def test_a_heading_is_a_sentence_of_its_own():
    assert [s["text"] for s in aligned("Life in Oslo\nShe left for Bern.", CITIES)] == [
        "Life in Oslo",
        "She left for Bern.",
    ]


def test_each_skipped_sentence_says_why():
    text = "Oslo is Oslo. Oslo, Bern, Lima, Quito. Oslo " + "and " * 20 + "Bern. Oslo and Bern."
    sentences = aligned(text, CITIES, max_entities=3, max_tokens=20)
    assert [(s["skipped"], len(s["pairs"])) for s in sentences] == [
        ("one_entity", 0),
        ("too_many_entities", 0),
        ("too_long", 0),
        (None, 2),
    ]


@given(st.lists(st.sampled_from([*CITIES.values(), "x"]), min_size=1, max_size=12))
def test_every_ordered_pair_gets_its_closest_mentions(words):
    for sentence in aligned(", ".join(words), CITIES):
        places = [place for place, word in enumerate(words) if word != "x"]
        names = surfaces(sentence)
        gaps = {
            (names[p["head"]], names[p["tail"]]): abs(places[p["head"]] - places[p["tail"]])
            for p in sentence["pairs"]
        }
        assert len(gaps) == len(sentence["pairs"])
        assert gaps == {
            (a, b): min(
                abs(i - j) for i in places if words[i] == a for j in places if words[j] == b
            )
            for a, b in permutations(set(names), 2)
        }


def test_documents_do_not_affect_each_other_and_a_saved_index_links_alike(tmp_path):
    index = name_index(CITIES)
    texts = ["", "Oslo", "Bern is far. Yes. Lima is", " ", "near Quito"]
    counts, together, _ = align(
        documents(*({"text": text} for text in texts)),
        open_index(str(index.save(tmp_path))),
        BagSettings(),
    )
    assert counts.tolist() == [0, 1, 3, 0, 1]
    assert together.to_pylist() == [aligned(text, index) for text in texts]


def pairs(rows):
    return {
        (
            row["span"],
            row["mentions"][p["head"]]["entity_id"] + row["mentions"][p["tail"]]["entity_id"],
        )
        for row in rows
        for p in row["pairs"]
    }


def test_html_entities_and_loose_accents_match_their_names_with_exact_offsets():
    entities = {"a": "AT&T", "z": "Zürich", "n": "New York"}
    (sentence,) = aligned("&quot;AT&amp;T&quot; left Zu\u0308rich for New&nbsp;York.", entities)
    assert surfaces(sentence) == ["AT&T", "Zürich", "New\u00a0York"]


def test_a_window_pairs_entities_once_in_the_fewest_sentences_that_hold_them():
    rows = aligned("Oslo met Bern. Then Lima met Bern. Nothing. We saw Quito.", CITIES, window=3)
    expected = {(1, "OB"), (1, "LB"), (2, "OL"), (3, "LQ"), (3, "BQ")}
    assert pairs(rows) == expected | {(span, pair[::-1]) for span, pair in expected}
    assert [row["text"] for row in rows if row["span"] == 2] == [
        "Oslo met Bern. Then Lima met Bern."
    ]


def test_a_window_never_crosses_into_the_next_document():
    batch = documents({"text": "We saw Oslo."}, {"text": "We saw Bern."})
    assert (
        pairs(align(batch, name_index(CITIES), BagSettings(window=2))[1].flatten().to_pylist())
        == set()
    )


def test_declared_types_prune_pairs_and_an_untyped_entity_fits_anywhere():
    entities = {
        "O": {"name": "Oslo", "types": ["City"]},
        "N": {"name": "Norway", "types": ["country"]},
        "X": "Xanadu",
    }
    index = name_index(entities, types=[(["Country"], ["City"])])
    assert pairs(aligned("Oslo, Norway and Xanadu.", index)) == {(1, "NO"), (1, "NX"), (1, "XO")}
    assert (
        aligned("Oslo, Norway.", name_index(entities, types=[(["a"], ["b"])]))[0]["skipped"]
        == "no_pair"
    )


def test_given_mentions_are_used_as_given_and_two_ids_on_one_are_no_pair():
    text = "A &amp; pre-Oslo. Bern deal hit him."
    mentions = [Mention("c", 32, 35), Mention("a", 9, 27), Mention("b", 9, 27)]
    (sentence,) = aligned(text, CITIES, mentions=mentions)
    assert surfaces(sentence) == ["re-Oslo. Bern deal", "re-Oslo. Bern deal", "him"]
    assert pairs([sentence]) == {(1, "ac"), (1, "ca"), (1, "bc"), (1, "cb")}
    assert aligned(text, CITIES, mentions=[]) == []


def test_a_sentence_of_5000_names_is_skipped_and_counted():
    names = {str(n): f"Town{n}" for n in range(5000)}
    (sentence,) = aligned(", ".join(names.values()), names)
    assert (len(sentence["mentions"]), sentence["skipped"], sentence["pairs"]) == (
        5000,
        "too_long",
        [],
    )
