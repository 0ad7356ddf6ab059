from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st
from support import aligned, name_index

from relpipe.config import Bags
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
    counts, together = align(texts, open_index(str(index.save(tmp_path))), Bags())
    assert counts.tolist() == [0, 1, 3, 0, 1]
    assert together.to_pylist() == [align([text], index, Bags())[1][0].as_py() for text in texts]
