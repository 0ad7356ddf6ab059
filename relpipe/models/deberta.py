"""A DeBERTa-v3 classifier's forward pass for CPUs: unpadded tokens, and products in 8 bits."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from relpipe.models.int8 import BLOCKS, Int8Linear

Tokens = Sequence[Sequence[int]]
MAX_TOKENS = 512
_ARCHITECTURE = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "type_vocab_size": 0,
}


def is_deberta_v3(config: Any) -> bool:
    given = config.to_dict()
    return (
        all(given.get(name) == value for name, value in _ARCHITECTURE.items())
        and sorted(given["pos_att_type"] or ()) == ["c2p", "p2c"]
        and given.get("position_buckets", 0) > 0
        and given.get("embedding_size", config.hidden_size) == config.hidden_size
        and not given.get("conv_kernel_size")
        and config.hidden_size % BLOCKS == config.intermediate_size % BLOCKS == 0
    )


class Deberta:
    @torch.inference_mode()
    def __init__(self, network: Any, sample: Tokens) -> None:
        """`network` is from transformers. `sample` shows each layer the size of its inputs."""
        embeddings, encoder = network.base_model.embeddings, network.base_model.encoder
        self._words, self._norm = embeddings.word_embeddings, embeddings.LayerNorm.float()
        self._head = nn.Sequential(network.pooler, network.classifier).float()
        span = encoder.position_buckets
        buckets = make_log_bucket_position(
            torch.arange(1 - MAX_TOKENS, MAX_TOKENS), span, encoder.max_relative_positions
        )
        rows = (buckets.long() + span).clamp(0, 2 * span - 1)
        distances = encoder.float().get_rel_embedding()[rows]
        self._layers = [_Layer(layer, distances) for layer in encoder.layer]
        self._states(sample, only_first=False)

    @torch.inference_mode()
    def __call__(self, tokens: Tokens) -> Tensor:
        """[sentences, classes] logits. It is quickest if sentences of one length are adjacent."""
        return self._head(self._states(tokens, only_first=True)[:, None])

    def _states(self, tokens: Tokens, only_first: bool) -> Tensor:
        lengths = [len(each) for each in tokens]
        states = self._norm(self._words(torch.tensor(list(chain(*tokens)))).float())
        for layer in self._layers:
            attended = layer.attend(states, lengths)
            if only_first and layer is self._layers[-1]:  # The classifier reads no other token.
                firsts = torch.tensor([0, *lengths[:-1]]).cumsum(0)
                states, attended = states[firsts], attended[firsts]
            states = layer.transform(states, attended)
        return states


class _Product:
    """Linear layers that are quantised to suit the first input that they get."""

    def __init__(self, *layers: nn.Linear) -> None:
        self._layers = list(layers)
        self._quantised: Int8Linear | None = None

    def __call__(self, rows: Tensor) -> Tensor:
        if self._quantised is None:
            self._quantised, self._layers = Int8Linear(self._layers, rows), []
        return self._quantised(rows)


class _Layer:
    def __init__(self, layer: Any, distances: Tensor) -> None:
        own, mixing = layer.attention.self, layer.attention.output
        self._heads = own.num_attention_heads
        self._scale = (3 * own.attention_head_size) ** -0.5
        # [heads, distances, size], a distance being the query's place less the key's
        self._as_queries, self._as_keys = (
            project(distances).unflatten(1, (self._heads, -1)).transpose(0, 1)
            for project in (own.query_proj, own.key_proj)
        )
        self._as_queries = self._as_queries.contiguous()
        self._as_keys = self._as_keys.flip(1).contiguous()
        self._project = _Product(own.query_proj, own.key_proj, own.value_proj)
        self._mix, self._mixed_norm = _Product(mixing.dense), mixing.LayerNorm
        self._widen, self._narrow = _Product(layer.intermediate.dense), _Product(layer.output.dense)
        self._norm = layer.output.LayerNorm

    def attend(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        projected = self._project(states).unflatten(1, (3, self._heads, -1))
        attended, first = torch.empty_like(projected[:, 0]), 0  # [tokens, heads, size]
        for length, alike in groupby(lengths):
            run = slice(first, first := first + length * len(list(alike)))
            queries, keys, values = (
                projected[run].permute(1, 2, 0, 3).contiguous().unflatten(2, (-1, length))
            )  # each [heads, sentences, length, size]
            scores = queries @ keys.mT
            scores += _by_distance(queries, self._as_keys)
            scores += _by_distance(keys, self._as_queries).mT
            mixed = scores.mul_(self._scale).softmax(-1) @ values
            attended[run] = mixed.flatten(1, 2).transpose(0, 1)
        return attended.flatten(1)

    def transform(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self._mixed_norm(self._mix(attended).add_(states))
        return self._norm(self._narrow(torch.ops.aten.gelu_(self._widen(states))).add_(states))


def _by_distance(vectors: Tensor, table: Tensor) -> Tensor:
    """[heads, sentences, i, j] vector i times the row of `table` that is j - i past its middle."""
    heads, sentences, length, _ = vectors.shape
    width = 2 * length - 1
    products = vectors.flatten(1, 2) @ table[:, MAX_TOKENS - length :][:, :width].mT
    # Each row starts one column further left, so no gather is needed.
    strides = sentences * length * width, length * width, width - 1, 1
    return products.as_strided((heads, sentences, length, length), strides, length - 1)
