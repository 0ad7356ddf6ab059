"""Stream a shard through Petastorm, in an order that is reproducible from a seed."""

from collections.abc import Iterator

import numpy as np

from relpipe.models.batch import Bags
from relpipe.training.plan import Shard
from relpipe.training.shards import decode

_FILES_PER_READER = 8  # A reader needs its files on the local disk before it starts.


def read_shard(shard: Shard, random: np.random.Generator | None = None) -> Iterator[Bags]:
    """Yield one file's bags at a time. With `random`, shuffle the files and each file's bags."""
    from relpipe.training.petastorm_reader import batch_reader  # It needs the `train` extra.

    order = np.arange(len(shard.files)) if random is None else random.permutation(len(shard.files))
    for first in range(0, len(order), _FILES_PER_READER):
        names = [shard.files[i] for i in order[first : first + _FILES_PER_READER]]
        with shard.store.borrowed(names) as paths, batch_reader(paths) as reader:
            for columns in reader:
                rows = slice(None) if random is None else random.permutation(len(columns.size))
                yield decode({name: column[rows] for name, column in columns._asdict().items()})
