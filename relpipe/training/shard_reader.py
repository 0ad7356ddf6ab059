"""Stream a shard through Petastorm, in an order that is reproducible from a seed."""

import warnings
from collections.abc import Iterator

import numpy as np

from relpipe.models.batch import Bags
from relpipe.training.plan import Shard
from relpipe.training.shards import decode

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    from petastorm import make_batch_reader

warnings.filterwarnings("ignore", category=FutureWarning, module="petastorm")

_FILES_PER_READER = 8


def read_shard(shard: Shard, random: np.random.Generator | None = None) -> Iterator[Bags]:
    """Yield one file's bags at a time. With `random`, shuffle the files and each file's bags."""
    order = np.arange(len(shard.files)) if random is None else random.permutation(len(shard.files))
    # Petastorm sorts its list of files, so shuffle by giving each reader a random few.
    for first in range(0, len(order), _FILES_PER_READER):
        names = (shard.files[i] for i in order[first : first + _FILES_PER_READER])
        urls = sorted(f"file://{shard.store.local(name)}" for name in names)
        # One reader thread: with several, row groups would arrive in no fixed order.
        with make_batch_reader(
            urls, workers_count=1, shuffle_row_groups=False, results_queue_size=2
        ) as reader:
            for columns in reader:
                rows = slice(None) if random is None else random.permutation(len(columns.size))
                yield decode({name: column[rows] for name, column in columns._asdict().items()})
