"""The pairs that one model gets right and another wrong."""

from typing import Any

import numpy as np

from relpipe.evaluation.figures import Evaluation


def disagreements(right: Evaluation, wrong: Evaluation, limit: int) -> list[dict[str, Any]]:
    """Return the facts that `right` gets right and `wrong` does not, largest rank ratio first.

    A model counts as predicting its top N facts, where N is the number of true facts in the split.
    """
    truth = right.held_out.truth
    right_places, wrong_places = _places(right), _places(wrong)
    n_facts = truth.labels.sum()
    differ = ((right_places <= n_facts) == truth.labels) & (
        (wrong_places <= n_facts) != truth.labels
    )
    pairs, relations = np.nonzero(differ)
    gaps = np.abs(np.log(right_places[differ] / wrong_places[differ]))
    starkest = np.argsort(-gaps, kind="stable")[:limit]
    rows = right.held_out.sentences(pairs[starkest])
    found = []
    for pair, relation in zip(pairs[starkest], relations[starkest], strict=True):
        sentences = rows[pair]["sentences"][0].as_py()
        first = sentences[0]
        found.append(
            {
                "right": right.model.card.model_id,
                "wrong": wrong.model.card.model_id,
                "head_id": truth.pairs[pair, 0],
                "head_name": first["text"][first["head_start"] : first["head_end"]],
                "relation": right.held_out.relations[relation],
                "tail_id": truth.pairs[pair, 1],
                "tail_name": first["text"][first["tail_start"] : first["tail_end"]],
                "in_kb": bool(truth.labels[pair, relation]),
                "right_score": max(0.0, float(right.scores[pair, relation])),
                "wrong_score": max(0.0, float(wrong.scores[pair, relation])),
                "sentences": [sentence["text"] for sentence in sentences[:10]],
            }
        )
    return found


def _places(evaluation: Evaluation) -> np.ndarray:
    """Return the rank of each (pair, relation), from 1. Pairs that the gate stopped come last."""
    ranking = evaluation.ranking
    places = np.full(evaluation.scores.shape, evaluation.scores.size + 1)
    places[ranking.pair, ranking.relation] = np.arange(1, len(ranking.pair) + 1)
    return places
