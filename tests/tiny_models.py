"""Tiny models and random input for them. A GPU machine with no Spark or Delta can import this."""

import string

import numpy as np
import torch

from relpipe.models.batch import Bags, Instances
from relpipe.models.featuriser import FEATURISERS
from relpipe.models.model import Card, Model
from relpipe.models.presets import PRESETS, SENTENCE_PRESETS, Settings
from relpipe.ragged import offsets_of

VOCABULARY = 40
TINY_BERT = {
    "model_type": "bert",
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}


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


def tiny_model(preset, relations="abc", **changes):
    torch.manual_seed(0)
    small = {"filters": 12, "word_dim": 8, "transformer_config": TINY_BERT}
    settings = Settings(**(SENTENCE_PRESETS | PRESETS)[preset] | small | changes)
    card = Card(
        model_id="m",
        preset=preset,
        settings=settings,
        relations=list(relations),
        name_index="",
        examples_version=0,
    )
    featuriser = FEATURISERS[settings.tokens](np.arange(VOCABULARY))
    return Model.untrained(card, featuriser, torch.randn(VOCABULARY, settings.word_dim))


def tiny_encoder(folder):
    """An untrained BERT that spells out every word, as a Hugging Face folder."""
    import transformers

    letters = [prefix + c for c in string.ascii_lowercase + "@#." for prefix in ("", "##")]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    transformers.BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    config = transformers.AutoConfig.for_model(**TINY_BERT, vocab_size=len(tokens))
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder
