"""How well entities fit their roles, on facts that are few enough to count by hand."""

import pytest

from relpipe.facts.roles import Roles
from relpipe.scoring.roles import with_role_fit

KNOWN = {(drug, "induces", "seizure") for drug in "abc"}
FOUND = [*KNOWN, *((drug, "induces", "toxicity") for drug in "def"), ("a", "treats", "toxicity")]
# The KB has half of the facts of `induces`.
EXPECTED = {
    ("x", "induces", "seizure"): 4 / 2.5,
    ("x", "induces", "toxicity"): 1 / 2.5,
    ("a", "induces", "rash"): 2 / 1.5,
    ("toxicity", "induces", "x"): 1,
    ("x", "prevents", "toxicity"): 1,
    # A fact is no evidence for or against itself.
    ("a", "induces", "seizure"): 3 / 2,
    ("d", "induces", "toxicity"): 1 / 2,
}


def test_an_entity_fits_a_role_if_the_kb_has_its_other_facts_there():
    roles = Roles(FOUND, KNOWN)
    assert {fact: roles.fit(fact) for fact in EXPECTED} == pytest.approx(EXPECTED)


@pytest.mark.spark
def test_spark_counts_the_same(spark):
    rows = [(*fact, True, fact in FOUND, fact in KNOWN) for fact in {*FOUND, *EXPECTED}]
    unlisted = ("y", "induces", "seizure", False, True, False)
    columns = ["head_id", "relation", "tail_id", "is_listed", "seen_in_training", "is_known"]
    found = with_role_fit(spark.createDataFrame([*rows, unlisted], columns)).collect()
    fits = {(row.head_id, row.relation, row.tail_id): row.role_fit for row in found}
    assert {fact: fits[fact] for fact in EXPECTED} == pytest.approx(EXPECTED)
