import numpy as np
import pytest

from relpipe.metrics.calibration import Judged, calibrate, judged

NONE = judged([])


def drawn(seed, n, intercepts, slope=1.5):
    """Facts whose chance of being true is a known function of their score."""
    random = np.random.default_rng(seed)
    relation, log_odds = random.integers(len(intercepts), size=n), random.normal(0, 2, n)
    chance = 1 / (1 + np.exp(-slope * log_odds - np.array(intercepts)[relation]))
    return Judged(relation, 1 / (1 + np.exp(-log_odds)), random.random(n) < chance)


@pytest.mark.parametrize("precision", [0.7, 0.8, 0.95])
def test_the_wanted_precision_holds_for_each_relation_on_fresh_facts(precision):
    curves = calibrate(2, drawn(0, 20_000, [-2, 0]), NONE, precision, 1e-3)
    fresh = drawn(1, 50_000, [-2, 0])
    for number, curve in enumerate(curves):
        accepted = (fresh.relation == number) & (fresh.score >= curve.threshold)
        assert fresh.is_true[accepted].mean() == pytest.approx(precision, abs=0.02)
        assert curve.expected_precision == pytest.approx(precision, abs=0.002)


def test_a_relation_with_few_facts_or_none_follows_the_others():
    common, lucky = drawn(0, 9000, [-2, -2, -2]), judged([(3, 0.5, True), (3, 0.6, True)])
    curves = calibrate(
        5, Judged(*map(np.concatenate, zip(common, lucky, strict=True))), NONE, 0.8, 0.1
    )
    assert [float(curve.probability(0.5)) for curve in curves] == pytest.approx([0.12] * 5, abs=0.1)
    assert (curves[4].support, curves[4].expected_precision) == (0, None)
    assert curves[4].probability(curves[4].threshold) == pytest.approx(0.8, abs=1e-4)


def test_with_nothing_to_fit_a_score_is_its_own_probability():
    (curve,) = calibrate(1, NONE, NONE, 0.9, 0.2)
    assert (curve.probability(0.3), curve.threshold) == pytest.approx((0.3, 0.9))


def test_verdicts_move_the_threshold_their_way():
    def threshold(verdict):
        reviews = (
            NONE if verdict is None else judged([(0, 0.5 + n / 100, verdict) for n in range(40)])
        )
        return calibrate(1, drawn(0, 3000, [-2]), reviews, 0.8, 0.01)[0].threshold

    assert threshold(True) + 0.1 < threshold(None) < threshold(False) - 0.02
