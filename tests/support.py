"""Small inputs and short cuts that several test files share."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from relpipe.config import Bags as Limits
from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.models.batch import Bags, Instances
from relpipe.models.featuriser import FEATURISERS
from relpipe.models.model import Card, Model
from relpipe.models.presets import PRESETS, Settings
from relpipe.ragged import offsets_of
from relpipe.text.align import align
from relpipe.text.name_index import NameIndex

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "examples" / "geography"
SHARED_DATA = ROOT.parent / "shared" / "data"
VOCABULARY = 40
TINY_BERT = {
    "model_type": "bert",
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}


def relpipe(*arguments, cwd, status=0, env=None):
    command = [sys.executable, "-m", "relpipe", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=env, timeout=600)
    assert done.returncode == status, done.stderr[-3000:]
    return done


def sql(folder, statement):
    return list(query(Lake.open(str(folder / "lake")), statement).rows)


def last_counts(folder):
    return json.loads(sql(folder, "SELECT counts FROM runs ORDER BY started_at DESC LIMIT 1")[0][0])


def read(tmp_path, content, record, name="input"):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_file(File(str(file), name), record))


def name_index(entities):
    """`entities` maps an id to "Name|Alias|Alias", or to that and its prominence."""
    rows = [
        (key, *(value if isinstance(value, tuple) else (value, 0)))
        for key, value in entities.items()
    ]
    return NameIndex.build(
        pa.table(
            {
                "entity_id": [row[0] for row in rows],
                "name": [row[1].split("|")[0] for row in rows],
                "aliases": pa.array([row[1].split("|")[1:] for row in rows], pa.list_(pa.string())),
                "prominence": [row[2] for row in rows],
            }
        )
    )


def aligned(text, entities, **limits):
    return align([text], name_index(entities), Limits(**limits))[1][0].as_py()


def random_instances(random, n, max_length=14, shared=True):
    """With `shared`, several instances can be in one sentence."""
    sentence = np.sort(random.integers(n, size=n)) if shared else np.arange(n)
    lengths = random.integers(1, max_length + 1, size=n)
    starts = random.integers(lengths[sentence, None], size=(n, 2))
    ends = np.minimum(starts + random.integers(1, 4, size=(n, 2)), lengths[sentence, None])
    tokens = random.integers(3, VOCABULARY, size=lengths.sum())
    return Instances(
        tokens, offsets_of(lengths), sentence, np.stack([starts, ends], 2).reshape(n, 4)
    )


def random_bags(random, n, n_relations=3):
    sizes = random.integers(1, 5, size=n)
    labels = random.random((n, n_relations)) < 0.2
    return Bags(
        random_instances(random, sizes.sum(), shared=False), offsets_of(sizes), labels, sizes
    )


def tiny_model(preset, **changes):
    torch.manual_seed(0)
    small = {"filters": 12, "word_dim": 8, "transformer_config": TINY_BERT}
    settings = Settings(**PRESETS[preset] | small | changes)
    card = Card(
        model_id="m",
        preset=preset,
        settings=settings,
        relations=list("abc"),
        name_index="",
        examples_version=0,
    )
    featuriser = FEATURISERS[settings.tokens](np.arange(VOCABULARY))
    return Model.untrained(card, featuriser, torch.randn(VOCABULARY, settings.word_dim))
