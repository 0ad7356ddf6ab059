from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from tiny_models import random_bags, tiny_model

from relpipe.errors import UserError
from relpipe.lake.store import Store
from relpipe.metrics import best_epoch
from relpipe.models.batch import concatenate
from relpipe.models.presets import PRESETS, SENTENCE_PRESETS
from relpipe.training import checkpoints, loop, shards
from relpipe.training.plan import Plan
from relpipe.training.shard_reader import read_shard

CUE = 3  # Word CUE + r opens a sentence if and only if its bag holds relation r.


def learnable(seed, n):
    random = np.random.default_rng(seed)
    bags = random_bags(random, n)
    relation = random.integers(6, size=n)
    tokens = np.maximum(bags.instances.tokens, CUE + 6)
    tokens[bags.instances.offsets[:-1]] = CUE + np.repeat(relation, np.diff(bags.offsets))
    return bags._replace(
        instances=bags.instances._replace(tokens=tokens), labels=relation[:, None] == np.arange(3)
    )


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    store = Store(str(tmp_path_factory.mktemp("shards")))
    train, valid = (shards.write_shards([learnable(n, n)], store, str(n), 1) for n in (800, 300))
    return Plan(store, train, valid, seed=0)


def contents(bags):
    instances, tokens = (
        bags.instances,
        np.split(bags.instances.tokens, bags.instances.offsets[1:-1]),
    )
    return [
        (
            int(size),
            *labels.astype(float),
            *((*tokens[i], *instances.spans[i]) for i in range(first, stop)),
        )
        for size, labels, first, stop in zip(
            bags.n_sentences, bags.labels, bags.offsets, bags.offsets[1:], strict=False
        )
    ]


def test_shards_are_even_and_hold_every_bag_once_in_an_order_that_the_seed_sets(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(shards, "_BAGS_PER_FILE", 4)
    parts = [random_bags(np.random.default_rng(n), n) for n in (1, 70, 8, 24)]
    written = shards.write_shards(parts, Store(str(tmp_path)), "train", workers=2)
    assert [shard.n_bags for shard in written] == [52, 51]

    def read(seed):
        return [
            contents(concatenate(list(read_shard(s, np.random.default_rng(seed))))) for s in written
        ]

    assert sorted(read(0)[0] + read(0)[1]) == sorted(contents(concatenate(parts)))
    assert read(0) == read(0) != read(1)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_learns_a_cue_word(preset, plan):
    model = tiny_model(
        preset, epochs=3, learning_rate=0.02, dropout=0.1, hide_names=0, word_dropout=0
    )
    assert max(epoch["auc"] for epoch in loop.fit(model, plan)) > 0.8


def test_the_papers_sgd_learns_too(plan):
    model = tiny_model(
        "pcnn-att", optimiser="sgd", epochs=4, learning_rate=0.3, word_learning_rate=0.3, dropout=0
    )
    assert max(epoch["auc"] for epoch in loop.fit(model, plan)) > 0.8


def test_validation_lowers_a_threshold_that_would_drop_true_pairs(plan):
    model = tiny_model("shtcnn", epochs=3, gate_recall=1, gate_threshold=0.99)
    *_, epoch = loop.fit(model, plan)
    assert model.card.gate_threshold < 0.99
    assert epoch["gate_recall"] > 0.9


def test_the_same_seed_gives_the_same_model(plan):
    def trained(seed):
        model = tiny_model("shtcnn", epochs=1)
        list(loop.fit(model, replace(plan, seed=seed)))
        return torch.cat(
            [model.words.flatten(), *(p.flatten() for p in model.network.parameters())]
        )

    assert torch.equal(trained(1), trained(1))
    assert not torch.equal(trained(1), trained(2))


def test_training_stops_when_validation_stalls(plan, monkeypatch):
    aucs = iter([0.1, 0.3, 0.2, 0.25, 0.9])
    monkeypatch.setattr(loop, "validate", lambda *_: {"auc": next(aucs)})
    history = list(loop.fit(tiny_model("mintz", epochs=5, patience=2), plan))
    assert (len(history), best_epoch(history)) == (4, 2)


def test_a_later_epoch_wins_if_it_is_worse_by_less_than_its_error():
    history = [{"auc": auc, "auc_error": 0.02} for auc in (0.1, 0.3, 0.27, 0.29, 0.275)]
    assert [best_epoch(history[:n]) for n in range(6)] == [0, 1, 2, 2, 4, 4]


@pytest.mark.parametrize("changes", [{}, {"optimiser": "sgd"}])
def test_training_that_is_cut_off_and_resumed_gives_the_very_same_model(plan, tmp_path, changes):
    def trained(name, stop_after):
        own = replace(plan, store=Store(str(tmp_path / name)))
        for epochs in (stop_after, None):
            model = tiny_model("shtcnn", epochs=3, **changes)
            history = list(islice(loop.fit(model, own, resumable=True), epochs))
        best = checkpoints.best_model(own.store, history)
        return history, best.words.tolist(), [p.tolist() for p in best.network.parameters()]

    assert trained("cut", 2) == trained("whole", 0)


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        *((preset, {}) for preset in SENTENCE_PRESETS if preset != "transformer"),
        ("attcnn", {"encoder": "none", "transformer": True, "transformer_learning_rate": 0.01}),
        ("att-input-cnn", {"input_attention": "join"}),
        ("att-input-cnn", {"input_attention": "none", "similarity": "inner-product"}),
    ],
)
def test_every_sentence_preset_learns_a_cue_word(preset, changes, tmp_path):
    def sentences(n):
        bags = learnable(n, n)
        return bags._replace(
            instances=bags.instances.take(bags.offsets[:-1]), offsets=np.arange(n + 1)
        )

    store = Store(str(tmp_path))
    train, valid = (shards.write_shards([sentences(n)], store, str(n), 1) for n in (800, 300))
    quick = {"epochs": 5, "learning_rate": 0.02, "dropout": 0, "vector_dropout": 0, "context": 20}
    model = tiny_model(preset, **quick | changes)
    assert max(epoch["macro_f1"] for epoch in loop.fit(model, Plan(store, train, valid, 0))) > 0.8


def test_a_loss_that_overflows_stops_training(plan):
    model = tiny_model("pcnn-att", optimiser="sgd", learning_rate=1e30, word_learning_rate=1e30)
    with pytest.raises(UserError, match="the loss became nan in epoch 1"):
        list(loop.fit(model, plan))
