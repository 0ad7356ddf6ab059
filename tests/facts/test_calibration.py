"""Calibration on simulated facts, whose truth is known."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, logit

from relpipe.config import Score
from relpipe.facts import precisions
from relpipe.facts.measuring import Measurement
from relpipe.facts.standards import HEAVIEST, Standards
from relpipe.metrics.intervals import share_interval

RELATIONS = ["a", "b"]


def simulated(n, coverage=0.5, seed=0, checker="good"):
    """Facts whose chance of being right rises with each sign, and whether each is."""
    random = np.random.default_rng(seed)
    score = random.normal(0, 1.5, n).clip(min=-2)
    support, verdict = score + random.normal(0.5, 1, n), random.uniform(-4, 7, n)
    worth = np.interp(verdict, [-4, 4, 6.5], [-3.2, 0, 1.8])
    is_right = random.random(n) < expit(0.6 + 0.3 * score + 0.15 * support + 0.8 * worth)
    in_kb = random.random(n) < coverage * np.where(is_right, 1, 0.12)
    verdicts = {
        "good": verdict,
        "none": verdict * np.nan,
        "random": random.permutation(verdict),
        "always yes": verdict * 0 + 7,
    }
    columns = {
        "relation": random.choice(RELATIONS, n),
        "score": expit(score),
        "support": expit(support),
        "checked": expit(verdicts[checker]),
        "in_kb": in_kb,
        **dict.fromkeys(["pair_in_kb", "head_is_new", "tail_is_new"], np.zeros(n, bool)),
        "role_fit": np.ones(n),
        "is_held_out": np.ones(n, bool),
        "conflict": pa.nulls(n, pa.string()),
        "verdict": pa.nulls(n, pa.bool_()),
    }
    columns |= {HEAVIEST[name]: columns[name] for name in HEAVIEST}
    columns["outweighed_by"] = columns["conflict"]
    blank = dict.fromkeys(["log_odds", "probability", "rival"], pa.nulls(n, pa.float64()))
    return pa.table(columns | blank | {"accepted": columns["verdict"]}), is_right


def judged(facts, precision=0.8, reviews=()):
    """The standards, the rows of `precisions`, and each fact's probability."""
    schema = pa.schema({"relation": pa.string(), "log_odds": pa.float64(), "verdict": pa.bool_()})
    reviewed = pa.Table.from_pylist(
        [dict(zip(schema.names, r, strict=True)) for r in reviews], schema
    )
    measured = Measurement(facts, reviewed, RELATIONS, "bags", Score(precision=precision))
    rated = measured.standards.rated(facts).to_pandas()
    new = rated[~rated.in_kb].assign(band=lambda f: precisions.band_of(f.probability.to_numpy()))
    bands = new.groupby(["relation", "band"]).log_odds.agg(facts="size", log_odds="mean")
    table = measured.precisions(pa.Table.from_pandas(bands.reset_index()))
    threshold = precisions.threshold_for(table, precision)
    return (
        measured.standards,
        table,
        rated.assign(accepted=~rated.in_kb & (rated.probability >= threshold)),
    )


@pytest.mark.parametrize("coverage", [0.15, 0.5, 0.7])
@pytest.mark.parametrize("precision", [0.7, 0.8])
def test_the_precision_of_new_facts_is_near_the_promise_however_much_the_kb_lacks(
    coverage, precision
):
    facts, is_right = simulated(20_000, coverage)
    _, table, rated = judged(facts, precision)
    true = is_right[rated.accepted].mean()
    promise = next(
        row for row in precisions.choices(table, precision) if row["precision"] == precision
    )
    assert promise["facts"] == rated.accepted.sum() > 200
    assert promise["expected_precision"] == pytest.approx(
        rated.probability[rated.accepted].mean(), abs=0.002
    )
    assert promise["precision_low"] < true < promise["precision_high"]
    assert true > precision - 0.06


@pytest.mark.parametrize("checker", ["random", "always yes"])
def test_a_checker_that_does_not_help_is_not_heeded(checker):
    def probabilities(kind):
        return judged(simulated(20_000, checker=kind)[0])[2].probability

    assert (probabilities(checker) - probabilities("none")).abs().mean() < 0.04
    assert (probabilities("good") - probabilities("none")).abs().mean() > 0.12


def test_the_checker_counts_less_for_a_relation_that_it_reads_badly():
    facts, noisy = (
        simulated(40_000)[0].to_pandas(),
        simulated(40_000, checker="random")[0].to_pandas(),
    )
    mixed = pa.Table.from_pandas(facts.where(facts.relation == "a", noisy), simulated(1)[0].schema)
    good, bad = (judged(mixed)[0].columns(n)["checker_weight"] for n in (0, 1))
    assert bad < good / 2


def test_one_verdict_is_one_observation_and_many_overrule_the_fit():
    facts, _ = simulated(20_000)

    def accepted(*verdicts):
        return judged(facts, reviews=[("a", 1.5, each) for each in verdicts])[2].accepted.sum()

    assert 0.8 * accepted() < accepted(False) < accepted() < accepted(True) < 1.1 * accepted()
    assert accepted(*[True, False] * 50) < accepted() / 2


def test_the_silence_of_a_full_kb_does_not_count_against_a_new_entity():
    facts = simulated(3000, coverage=0.8)[0]
    standards, lacked = judged(facts)[0], facts.filter(~facts["in_kb"].to_numpy())
    column = lacked.schema.get_field_index("tail_is_new")
    new = lacked.set_column(column, "tail_is_new", [np.ones(len(lacked), bool)])
    with_known, with_new = (standards.rated(each)["log_odds"].to_numpy() for each in (lacked, new))
    assert (with_new > with_known + 1).all()


def test_verdicts_narrow_the_interval():
    facts, _ = simulated(5000)

    def width(reviews):
        row = precisions.choices(judged(facts, reviews=reviews)[1], 0.8)[2]
        return row["precision_high"] - row["precision_low"]

    assert width([(RELATIONS[n % 2], 1.5, n % 5 > 0) for n in range(400)]) < width([]) / 2


@pytest.mark.parametrize(("checker", "least"), [("none", 0.85), ("good", 0.7)])
def test_with_too_little_to_go_on_nothing_is_promised_and_each_fact_must_be_sure(checker, least):
    facts = simulated(4000, checker=checker)[0]
    few_held_out = pa.array(np.arange(4000) < 40)
    facts = facts.set_column(facts.column_names.index("is_held_out"), "is_held_out", few_held_out)
    _, table, rated = judged(facts, 0.7)
    assert table and not precisions.is_promised(table)
    assert least <= rated.probability[rated.accepted].min() < least + 0.05


def test_a_conflict_with_the_kb_lowers_the_probability_and_a_rival_marks_one():
    facts = simulated(2000)[0]
    standards, twins = judged(facts)[0], facts.take([0, 0, 0]).to_pandas()
    twins = twins.assign(in_kb=False, conflict=[None, "kb", None], rival=[0.1, None, 0.9])
    rows = standards.decided(standards.rated(pa.Table.from_pandas(twins, facts.schema))).to_pydict()
    assert rows["conflict"] == [None, "kb", "facts"]
    assert logit(rows["probability"][1]) < logit(rows["probability"][0]) - 1


def test_stored_standards_judge_as_the_fitted_ones_do():
    facts = simulated(2000)[0]
    fitted = judged(facts, reviews=[("b", 0.5, False)])[0]
    stored = Standards.stored([fitted.columns(n) | {"threshold": 0.8} for n in (0, 1)], 0)
    assert stored.decided(stored.rated(facts)) == fitted.decided(fitted.rated(facts))


def test_the_interval_of_a_share_is_wilsons():
    assert share_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998
    assert share_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize(
    ("more_support", "checked", "other_checked", "is_outweighed"),
    [
        (0.01, np.nan, np.nan, True),
        (0.01, 0.98, 0.999, True),
        (0.01, 0.98, np.nan, True),
        (0.01, 0.999, 0.9, False),
        (0, 0.98, 0.999, False),
    ],
)
def test_a_sentence_that_states_another_relation_more_clearly_counts_for_little(
    more_support, checked, other_checked, is_outweighed
):
    facts, _ = simulated(n=2)
    alone = facts.to_pandas().iloc[[0, 0]].assign(checked=checked, heaviest_checked=other_checked)
    both = alone.assign(
        heaviest_relation="other", heaviest_support=alone.support + np.array([0, more_support])
    )
    rated = judged(facts)[0].rated(pa.Table.from_pandas(both, facts.schema)).to_pylist()
    assert [row["outweighed_by"] for row in rated] == [None, "other" if is_outweighed else None]
    assert rated[0]["log_odds"] - rated[1]["log_odds"] == pytest.approx(2 * is_outweighed)


@pytest.mark.parametrize(("fit", "change"), [(2, np.log(2)), (0.5, -np.log(2)), (0.001, -1.5)])
def test_role_fit_multiplies_the_odds_within_bounds(fit, change):
    facts = simulated(50)[0]
    standards, _, before = judged(facts)
    column = facts.schema.get_field_index("role_fit")
    after = standards.rated(facts.set_column(column, "role_fit", [np.full(50, float(fit))]))
    assert after["log_odds"].to_numpy() == pytest.approx(before.log_odds + change, abs=1e-5)
