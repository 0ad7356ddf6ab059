import json

import numpy as np
import pytest
import torch
from tiny_models import random_bags, tiny_model

from relpipe.errors import UserError
from relpipe.models.batch import HIDDEN_HEAD, HIDDEN_TAIL, Instances
from relpipe.models.featuriser import Featuriser, LexicalFeaturiser, MarkedText
from relpipe.models.model import TURNED_AWAY, Model
from relpipe.models.presets import PRESETS
from relpipe.models.tensors import Inputs, Targets
from relpipe.text.tokens import word_hashes


@pytest.fixture
def bags():
    return random_bags(np.random.default_rng(0), 30)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_score_depends_on_neither_batching_nor_sentence_order_nor_labels(preset, bags):
    model = tiny_model(preset)
    scores = model.score(bags)
    assert len(np.unique(scores)) > scores.size / 2
    alone = np.concatenate([model.score(bags.take(np.array([bag]))) for bag in range(30)])
    np.testing.assert_allclose(alone, scores, atol=1e-5)
    shuffled = bags.take_sentences(100, np.random.default_rng(1))
    np.testing.assert_allclose(model.score(shuffled), scores, atol=1e-5)
    np.testing.assert_array_equal(model.score(bags._replace(labels=~bags.labels)), scores)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_model_scores_as_before(preset, bags, tmp_path):
    model = tiny_model(preset)
    model.save(tmp_path)
    np.testing.assert_array_equal(Model.load(tmp_path).score(bags), model.score(bags))


def test_a_model_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="format version 99; upgrade relpipe"):
        Model.load(tmp_path)


def test_the_fine_net_sees_only_the_bags_that_pass(bags):
    model, seen = tiny_model("shtcnn"), []
    model.card.gate_threshold = float(np.median(model.gate(bags)))
    passes = model.gate(bags) >= model.card.gate_threshold
    model.network.fine_encoder.register_forward_hook(lambda _, __, output: seen.append(len(output)))
    assert ((model.score(bags) == TURNED_AWAY).all(1) == ~passes).all()
    assert sum(seen) == np.diff(bags.offsets)[passes].sum() < bags.offsets[-1]


@pytest.mark.parametrize("preset", ["shtcnn", "shtcnn-att", "transformer"])
def test_every_parameter_gets_a_gradient_even_if_the_gate_is_shut(preset, bags):
    model = tiny_model(preset, gate_threshold=1)
    offsets, sizes = torch.tensor(bags.offsets), torch.tensor(bags.n_sentences)
    targets = Targets(offsets, torch.zeros(30, 3), sizes, torch.ones(30))
    model.network.train()(Inputs.of(model.words, bags.instances), targets).backward()
    assert [
        n for n, p in model.network.named_parameters() if p.requires_grad and p.grad is None
    ] == []


TEXT = MarkedText(["Oh.", "New York is in the U.S."], np.array([1]), np.array([[19, 23, 0, 8]]))


def test_the_featuriser_maps_words_to_rows_and_spans_to_tokens():
    instances = Featuriser([0, 1, 2, *word_hashes(["york", "in", "."])])(TEXT)
    assert instances.tokens.tolist() == [0, 5, 0, 3, 0, 4, 0, 0, 5, 0, 5]
    assert instances.spans.tolist() == [[5, 9, 0, 2]]


def test_a_hidden_name_is_one_placeholder_whatever_its_length():
    instances = Featuriser([0, 1, 2, *word_hashes(["york", "in"])])(TEXT, hide_names=True)
    assert instances.tokens.tolist() == [HIDDEN_TAIL, 0, 4, 0, HIDDEN_HEAD]
    assert instances.spans.tolist() == [[4, 5, 0, 1]]


def test_lexical_features_tell_order_and_context_but_not_names():
    def features(text, spans):
        return set(
            LexicalFeaturiser().keys(MarkedText([text], np.array([0]), np.array([spans]))).tokens
        )

    base = features("A lies in B today", [0, 1, 10, 11])
    assert features("C lies in D today", [0, 1, 10, 11]) == base
    assert not features("A lies in B today", [10, 11, 0, 1]) & base
    assert set() < features("A lies in B again", [0, 1, 10, 11]) & base < base


def test_the_transformer_marks_both_entities_and_keeps_only_their_context():
    encoder = tiny_model("transformer", context=1).network.fine_encoder["transformer"]
    instances = Instances(
        np.arange(14), np.array([0, 14]), np.array([0]), np.array([[10, 12, 2, 3]])
    )
    rows, _, marks = encoder._marked(Inputs.of(torch.zeros(14, 8), instances))
    shown = " ".join("^$[]<>"[row] if row < 6 else str(row - 6) for row in rows[0].tolist())
    assert shown == "^ 1 < 2 > 3 4 8 9 [ 10 11 ] 12 $"
    assert [shown.split()[place] for place in marks[0]] == ["^", "[", "<"]
