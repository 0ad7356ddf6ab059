"""word2vec on a made-up corpus in which each sentence keeps to one of four topics."""

import numpy as np

from relpipe.training.word2vec import word2vec


def learnt(seed):
    random = np.random.default_rng(0)
    # With two words a sentence, a window that crossed into the next would mix the topics.
    words = 100 * random.integers(4, size=(20_000, 1)) + random.integers(100, size=(20_000, 2))
    return word2vec(words.ravel(), np.arange(words.size) // 2, 16, 10, seed)


def test_words_that_share_sentences_end_up_nearest_each_other():
    vectors = learnt(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.argsort(-vectors @ vectors.T, axis=1)[:, :100]
    assert (nearest // 100 == np.arange(400)[:, None] // 100).mean() > 0.99


def test_the_seed_decides_the_vectors():
    assert np.array_equal(learnt(0), learnt(0))
    assert not np.allclose(learnt(0), learnt(1))
