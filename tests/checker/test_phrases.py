import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read

from relpipe.checker import wording
from relpipe.checker.phrases import Probe, choose_phrases
from relpipe.checker.questions import question
from relpipe.config import load_config
from relpipe.errors import UserError
from relpipe.formats.records import Reject, Relation


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("born_in", "{head} was born in {tail}."),
        ("acquired", "{head} acquired {tail}."),
        ("flows_through", "{head} flows through {tail}."),
        ("ceo_of", "{head} is the ceo of {tail}."),
        ("place of birth", "The place of birth of {head} is {tail}."),
        ("http://example.org/ontology/hasChild", "{tail} is a child of {head}."),
    ],
)
def test_a_name_suggests_phrases(name, phrase):
    assert phrase in wording.from_name(name)


def test_the_stricter_reading_of_a_role_is_preferred():
    assert wording.from_name("leader_of")[0] == "{head} is the leader of {tail}."


@given(st.text(max_size=30))
def test_every_phrase_from_any_name_has_each_role_once(name):
    assert all(p.count("{head}") == p.count("{tail}") == 1 for p in wording.from_name(name))


def test_an_id_suggests_none_but_its_sentences_do():
    def said(words, labels, n):
        return [(f"A {words} B.", [0, 1, len(words) + 3, len(words) + 4], labels)] * n

    instances = said("was born in", ["P19"], 5) + said("was born in", ["P19", "P551"], 4)
    instances += said("moved to", ["P551"], 3) + said("in the", ["P551"], 9)
    instances += said("visited", ["P551"], 3) + said("visited", [], 30)
    assert wording.from_name("P19") == []
    assert wording.from_sentences(instances) == {
        "P19": ["{head} was born in {tail}."],
        "P551": ["{head} moved to {tail}."],
    }


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("is a city in", "is in"),
        ("was an old market town in", "was in"),
        ("is a movie directed by", "is directed by"),
        ("is a singer born in", "is born in"),
        ("is a member of", "is a member of"),
        ("won a prize in", "won a prize in"),
    ],
)
def test_a_phrase_from_sentences_does_not_say_what_kind_of_thing_an_entity_is(words, kept):
    instance = f"A {words} B.", [0, 1, len(words) + 3, len(words) + 4], ["r"]
    assert wording.from_sentences([instance] * 3) == {"r": [f"{{head}} {kept} {{tail}}."]}


def test_a_question_names_pronouns_and_leaves_the_text_as_text():
    asked = question(
        "His {tail} is in US.", [0, 3, 17, 19], ["Ann {head}", "America"], "{head} has {tail}"
    )
    assert asked == ("Ann {head}'s {tail} is in US.", "Ann {head} has US")
    assert asked.key("one") != asked.key("another")


@pytest.mark.parametrize(
    ("budget", "chosen"), [(1000, "{tail} has {head}."), (10, "{head} has {tail}.")]
)
def test_the_phrase_that_tells_true_from_false_is_chosen_within_the_budget(budget, chosen):
    asked = []

    def ask(questions):
        asked.extend(questions)
        return np.array([float(q.sentence == q.claim or "near" in q.claim) for q in questions])

    cases = [
        Probe("A has B.", [6, 7, 0, 1], [None] * 2, True),
        Probe("A has B.", [0, 1, 6, 7], [None] * 2, False),
    ]
    candidates = ["{head} has {tail}.", "{head} is near {tail}.", "{tail} has {head}."]
    assert choose_phrases({"r": candidates}, {"r": cases * 20}, ask, budget)["r"].phrase == chosen
    assert len(asked) <= budget


def test_a_users_phrase_needs_both_roles(tmp_path):
    with pytest.raises(UserError, match=r"relations\.r\.phrase: a phrase is a short sentence with"):
        load_config({"relations": {"r": {"phrase": "{head} bought it."}}})
    good, bad = read(tmp_path, "relation,Phrase\nr,{head} bought {tail}.\ns,bought\n", Relation)
    assert (good.phrase, type(bad), bad.line) == ("{head} bought {tail}.", Reject, 3)
