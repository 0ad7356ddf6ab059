import numpy as np
import pytest
import torch
from tiny_models import random_instances, tiny_model

from relpipe.models.attribution import Weighed
from relpipe.models.tensors import Inputs

DIRECTED = ["R(e1,e2)", "R(e2,e1)", "S(e1,e2)", "S(e2,e1)"]


def as_in_the_paper(model, tokens, spans):
    """One sentence, a token at a time."""
    network, settings = model.network, model.card.settings
    encoder, words, n = network.fine_encoder["text"], model.words[tokens], len(tokens)
    entities = [range(*spans[:2]), range(*spans[2:])]

    def token(i):
        if not 0 <= i < n:
            return torch.zeros(settings.word_dim + 2 * settings.position_dim)
        rows = [
            min((i - e for e in entity), key=abs) + settings.max_distance for entity in entities
        ]
        return torch.cat([words[i], network.positions[0, rows[0]], network.positions[1, rows[1]]])

    z = torch.stack([torch.cat([token(i - 1), token(i), token(i + 1)]) for i in range(n)])
    first, second = (
        n
        * (words @ words[list(entity)].mean(0) / settings.attention_temperature).softmax(0)[:, None]
        for entity in entities
    )
    r = {
        "mean": z * (first + second) / 2,
        "join": torch.cat([z * first, z * second], 1),
        "difference": z * (first - second) / 2,
        "none": z,
    }[settings.input_attention]
    convolved = encoder.convolution(r).tanh().T  # [filters, tokens]
    if not settings.attention_pooling:
        return convolved.amax(1)
    attention = (convolved.T @ encoder.correlation @ network.fine.class_vectors().T).softmax(0)
    return (convolved @ attention).amax(1)


@pytest.mark.parametrize("preset", ["att-pooling-cnn", "att-input-cnn"])
@pytest.mark.parametrize("variant", ["mean", "join", "difference", "none"])
@torch.no_grad()
def test_a_padded_batch_gives_what_the_papers_formulas_give(preset, variant):
    model = tiny_model(preset, input_attention=variant, attention_temperature=3)
    if preset == "att-pooling-cnn":
        model.network.fine_encoder["text"].correlation.normal_()
    instances = random_instances(np.random.default_rng(0), 70)
    sentences = np.split(instances.tokens, instances.offsets[1:-1])
    expected = [
        as_in_the_paper(model, sentences[s], at) for s, at in zip(*instances[2:], strict=True)
    ]
    given = Inputs.of(model.words, instances), model.network.positions
    for uses_tables, tolerance in ((False, 1e-5), (True, 3e-3)):
        with torch.inference_mode(uses_tables):
            encoded = model.network.fine_encoder(*given)
        torch.testing.assert_close(encoded, torch.stack(expected), atol=tolerance, rtol=0)


def test_swapping_the_entities_swaps_the_directions():
    model = tiny_model("attcnn", relations=DIRECTED)
    instances = random_instances(np.random.default_rng(0), 50)
    instances = instances.take(np.flatnonzero(instances.spans[:, 0] != instances.spans[:, 2]))
    swapped = instances._replace(spans=np.roll(instances.spans, 2, axis=1))
    np.testing.assert_allclose(
        model.classify(swapped), model.classify(instances)[:, [0, 2, 1, 4, 3]]
    )
    assert model.card.fact_relations == {0: "R", 2: "S"}


def test_a_trigram_counts_an_entity_as_one_word():
    text = "The Big Storm caused a flood"
    words = np.array([(0, 3), (4, 7), (8, 13), (14, 20), (21, 22), (23, 28)])
    weighed = Weighed(text, words, np.array([0, 1, 1, 0, 0, 2]), np.array([0, 1, 1, 3, 0.5, 1]))
    assert weighed.best_trigram() == ("e1 caused a", 5.5)
