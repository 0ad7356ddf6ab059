import numpy as np
import pytest

from relpipe.metrics.baselines import co_occurrence
from relpipe.metrics.intervals import interval, resampled
from relpipe.metrics.ranking import Ranking

# Ranked: right, wrong, right, wrong. The third fact is in a pair that the gate stopped.
SCORES = np.array([[0.9, 0.8], [0.7, 0.1], [-1, -1]])
LABELS = np.array([[True, False], [True, False], [False, True]])


def test_auc_is_trapezoids_and_a_stopped_pair_counts_as_missed():
    ranking = Ranking.of(SCORES, LABELS)
    assert ranking.correct.tolist() == [True, False, True, False]
    assert ranking.auc() == pytest.approx((1 / 2 + 2 / 3) / 2 * (1 / 3))
    assert ranking.best_f1() == pytest.approx(2 / 3)


@pytest.mark.parametrize("seed", range(5))
def test_auc_is_the_area_under_the_curve(seed):
    random = np.random.default_rng(seed)
    ranking = Ranking.of(random.random((50, 3)), random.random((50, 3)) < 0.4)
    precision, recall = ranking.curve()
    assert ranking.auc() == pytest.approx(
        sum(np.diff(recall) * (precision[1:] + precision[:-1]) / 2)
    )


def test_ties_keep_the_order_of_the_rows_and_ignore_the_labels():
    labels = np.arange(400)[:, None] >= 150
    at = Ranking.of(np.full((400, 1), 0.5), labels).precision_at()
    assert at == {"100": 0, "200": 0.25, "300": 0.5, "mean": 0.25}


def test_the_interval_narrows_with_the_root_of_the_number_of_pairs():
    def width(n):
        random = np.random.default_rng(0)
        labels = random.random((n, 1)) < 0.3
        ranking = Ranking.of(random.random((n, 1)) + labels / 2, labels)
        low, high = interval([draw.auc() for draw in resampled(ranking, labels.sum(1))])
        assert low < ranking.auc() < high
        return high - low

    assert width(400) / width(6400) == pytest.approx(4, rel=0.25)


def test_co_occurrence_is_the_smoothed_rate_at_that_count():
    labels = np.array([[False], [False], [True], [True]])
    scores = co_occurrence(np.array([1, 1, 8, 8]), labels, np.array([1, 8, 500]))
    assert scores[:, 0].tolist() == [0.25, 0.75, 0.5]
