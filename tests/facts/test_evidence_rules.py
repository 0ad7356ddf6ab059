import numpy as np
import pytest
import torch

from relpipe.facts.argument_types import allowed_types, fits
from relpipe.facts.traits import Traits
from relpipe.models.batch import REFUTED
from relpipe.models.network import completed
from relpipe.models.presets import Settings
from relpipe.text.negation import is_negated
from relpipe.training.validation import gate_threshold


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Lima] is not the capital of [Chile].", True),
        ("[Lima] isn't in [Chile].", True),
        ("[Ann] never worked for [Acme].", True),
        ("It is not true that [Lima] is in [Chile].", True),
        ("No study shows that [aspirin] causes [gout].", True),
        ("[Ann] lived in neither Rome nor [Oslo].", True),
        ("[Lima] is in [Peru], not in Chile.", False),
        ("[Lima] is not in Chile but in [Peru].", False),
        ("[Ann], who never married, died in [Oslo].", False),
        ("[Ann] not only founded [Acme] but ran it.", False),
        ('[Ann] was in "Never Again" with [Bob].', False),
        ("[Never Say no] stars [Bob].", False),
        ("[Acme] is a not-for-profit group in [Oslo].", False),
    ],
)
def test_negation(marked, expected):
    at = [place for place, character in enumerate(marked) if character in "[]"]
    spans, text = [place - n for n, place in enumerate(at)], marked.translate({91: None, 93: None})
    assert is_negated(text, spans) == is_negated(text, spans[2:] + spans[:2]) == expected


def test_an_unlisted_fact_that_the_net_is_sure_of_is_hardly_pushed_down_but_a_refuted_one_is():
    labels = torch.tensor([0, 0, 0, REFUTED, 1])
    targets = completed(labels, torch.tensor([9.0, 0, -9, 9, -9]), coverage=0.5)
    assert targets.tolist() == pytest.approx([0.98, 0.98 / 3, 0, REFUTED, 1], abs=1e-3)


def test_the_gate_keeps_each_relations_pairs_and_all_of_clean_data():
    settings = Settings(gate_threshold=0.3, gate_recall=0.9)
    found = np.repeat([[True, False], [False, True]], [1000, 10], axis=0)
    assert gate_threshold(np.linspace(0.8, 0.99, 1010), found, settings) == 0.3
    assert gate_threshold(np.repeat([0.9, 0.12], [1000, 10]), found, settings) == 0.12


def test_types_are_declared_or_plain_from_enough_facts():
    traits = Traits(["met"], {"has_part": "part_of"}, [])
    declared = [{"relation": "part_of", "head_types": ["Organ"], "tail_types": []}]
    counted = [("treats", "head", ["drug"], 30), ("treats", "tail", ["disease"], 3)]
    counted += [("met", "head", ["person"], 20), ("met", "tail", ["robot"], 1)]
    counted += [("in", "head", [f"kind{n}"], 10) for n in range(9)]
    allowed = allowed_types(declared, counted, traits)
    assert allowed == {
        ("part_of", "head"): ["organ"],
        ("has_part", "tail"): ["organ"],
        ("treats", "head"): ["drug"],
        ("met", "head"): ["person", "robot"],
        ("met", "tail"): ["person", "robot"],
    }
    given = (["Drug", "other"], ["disease"], [])
    assert [fits(allowed, "treats", "head", types) for types in given] == [True, False, True]
