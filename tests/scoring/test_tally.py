import numpy as np
import pytest
from tiny_models import random_bags, tiny_model

from relpipe.models.batch import Bags
from relpipe.ragged import row_of_each_value
from relpipe.scoring import tally


@pytest.mark.parametrize("preset", ["shtcnn", "pcnn-att", "pcnn-ave", "pcnn-one", "mimlre"])
@pytest.mark.parametrize("at_once", [1, 3, 1000])
def test_streamed_scores_and_evidence_equal_those_of_whole_bags(preset, at_once, monkeypatch):
    monkeypatch.setattr(tally, "_MAX_INSTANCES", at_once)
    random = np.random.default_rng(0)
    model, bags = tiny_model(preset), random_bags(random, 12)
    bag, n = row_of_each_value(bags.offsets), bags.offsets[-1]
    mixed_with_reverse = np.lexsort((random.random(n), bag // 2))

    def statistics_of(rows):
        return model.packed_statistics("fine", bags.instances.sharing(rows))

    parts = tally.tallies(mixed_with_reverse, bag, statistics_of, model.network.fine, kept=2)
    found = tally.Tally(*map(np.concatenate, zip(*parts, strict=True)))
    found = found.take(np.argsort(found.key))
    scores = found.scores(model.network.fine)
    np.testing.assert_allclose(scores, model.probabilities("fine", bags), atol=1e-5)

    alone = model.probabilities("fine", Bags(bags.instances, np.arange(n + 1), None, np.ones(n)))
    for number, best in enumerate(found.best):
        own = mixed_with_reverse[bag[mixed_with_reverse] == number]
        expected = own[np.argsort(-alone[own].round(4), axis=0, kind="stable")[:2]].T
        np.testing.assert_array_equal(best[:, : len(own)], expected)
