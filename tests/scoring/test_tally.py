import numpy as np
import pyarrow as pa
import pytest
from tiny_models import random_bags, tiny_model

from relpipe.models.batch import Bags
from relpipe.ragged import row_of_each_value
from relpipe.scoring.tally import score_pairs


@pytest.mark.parametrize("preset", ["shtcnn", "pcnn-att", "pcnn-ave", "pcnn-one", "mimlre"])
@pytest.mark.parametrize("batch_size", [1, 3, 1000])
def test_streamed_scores_and_evidence_equal_those_of_whole_bags(preset, batch_size):
    model, bags = tiny_model(preset), random_bags(np.random.default_rng(0), 12)
    bag, n = row_of_each_value(bags.offsets), bags.offsets[-1]
    rows = pa.table(
        {
            "corpus": ["c"] * n,
            "head_id": (bag // 2).astype(str),
            "tail_id": (bag % 2).astype(str),
            "sentence_id": np.arange(n),
            "statistics": [
                row.tobytes() for row in model.statistics("fine", bags.instances).packed().numpy()
            ],
        }
    )
    scored = list(score_pairs(rows.to_batches(batch_size), model.network.fine, kept=2))
    scores = np.concatenate([part.scores for part in scored])
    np.testing.assert_allclose(scores, model.probabilities("fine", bags), atol=1e-5)

    alone = model.probabilities("fine", Bags(bags.instances, np.arange(n + 1), None, np.ones(n)))
    for number, best in enumerate(np.concatenate([part.tally.sentence_ids for part in scored])):
        own = np.flatnonzero(bag == number)
        expected = own[np.argsort(-alone[own], axis=0, kind="stable")[:2]].T
        np.testing.assert_array_equal(best[:, : len(own)], expected)
