from collections import defaultdict
from itertools import permutations

import numpy as np
import pyarrow as pa
import pytest

from relpipe.lake.schemas import arrow_schema
from relpipe.models.featuriser import Featuriser
from relpipe.scoring.buckets import Bucket, blocks_of
from relpipe.text.tokens import word_hashes

WORDS = list("abcdefgh")


def random_sentence(number, random):
    """Each word is an entity of its own name."""
    words = random.permutation(WORDS)[: random.integers(2, 6)].tolist()
    pairs = [{"head": a, "tail": b} for a, b in permutations(range(len(words)), 2)]
    return {
        "corpus": "xy"[random.integers(2)],
        "sentence_id": number,
        "text": " ".join(words),
        "mentions": [
            {"entity_id": word, "char_start": 2 * n, "char_end": 2 * n + 1}
            for n, word in enumerate(words)
        ],
        "pairs": pairs[: random.integers(1, len(pairs) + 1)],
    }


@pytest.mark.parametrize("n_buckets", [1, 3, 1000])
def test_every_instance_arrives_whole_in_the_bucket_of_its_pair(n_buckets):
    random = np.random.default_rng(n_buckets)
    rows = [random_sentence(number, random) for number in range(60)]
    batches = pa.Table.from_pylist(rows, arrow_schema("sentences")).to_batches(7)
    featuriser = Featuriser([0, 1, 2, *word_hashes(WORDS)])
    blocks = pa.Table.from_batches(blocks_of(batch, featuriser, n_buckets) for batch in batches)

    arrived, places = [], defaultdict(set)
    for number, own in blocks.to_pandas().groupby("bucket"):
        bucket = Bucket.of(own)
        for n, (key, sentence, pair) in enumerate(zip(*bucket[1:], strict=True)):
            row, instance = rows[sentence], bucket.instances.take(np.array([n]))
            words = [WORDS[token - 3] for token in instance.tokens]
            head, tail = row["pairs"][pair].values()
            assert words == row["text"].split()
            assert instance.spans.tolist() == [[head, head + 1, tail, tail + 1]]
            arrived.append((sentence, pair))
            places[row["corpus"], words[head], words[tail]].add((number, key))
    assert sorted(arrived) == [
        (n, p) for n, row in enumerate(rows) for p in range(len(row["pairs"]))
    ]
    assert len(set().union(*places.values())) == len(places) == sum(map(len, places.values()))
    for (corpus, head, tail), ((number, key),) in places.items():
        assert places.get((corpus, tail, head)) in (None, {(number, key ^ 1)})
