"""PCNN+ATT in plain PyTorch for a GPU: bf16, compiled whole, and with shapes that a graph can hold.

Sentences are sorted by length into groups of fixed sizes, each padded to its longest sentence.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from relpipe.models.kernels import reference
from relpipe.models.network import Network
from relpipe.models.tensors import Inputs, Targets
from timing.plain_torch import VARIANTS, pool_padded

_GROUPS_END_AT = np.array([0.25, 0.5, 0.7, 0.85, 0.96, 1])


class PlainNetwork(Network):
    def expect(self, lengths: np.ndarray) -> None:
        """Every later batch must hold sentences of these lengths, in any order."""
        ends = np.unique(np.ceil(_GROUPS_END_AT * len(lengths))).astype(int)
        self._sizes = np.diff(ends, prepend=0).tolist()
        self._longest = np.sort(lengths)[ends - 1].tolist()

    @torch.compile(dynamic=False, fullgraph=True)
    def forward(self, inputs: Inputs, targets: Targets, keep_shapes: bool = True) -> Tensor:
        holds = targets.labels >= 0.5
        holds = torch.cat([~holds.any(1, keepdim=True), holds], dim=1)
        return -(self._log_probabilities(inputs, targets.offsets) * holds).sum(1) @ targets.weights

    @torch.compile(dynamic=False, fullgraph=True)
    def scores(self, inputs: Inputs, bag_offsets: Tensor) -> Tensor:
        return self._log_probabilities(inputs, bag_offsets)[:, 1:].exp()

    def _log_probabilities(self, inputs: Inputs, bag_offsets: Tensor) -> Tensor:
        cnn, order = self.fine_encoder["text"], inputs.offsets.diff()[inputs.sentence].argsort()
        cuts = cnn.entity_ends(inputs.spans) + cnn.window // 2
        parameters = self.positions, cnn.bank.weight, cnn.bank.bias.bfloat16()
        pooled = [
            pool_padded(VARIANTS["compiled, bf16"], inputs.take(some), n, *parameters, cuts[some])
            for some, n in zip(order.split(self._sizes), self._longest, strict=True)
        ]
        encoded = F.dropout(torch.cat(pooled).flatten(1), self.settings.dropout, self.training)
        with torch.autocast(encoded.device.type, torch.bfloat16, cache_enabled=False):
            rows = self.fine.statistics(encoded)
        restore = order.argsort()
        attention, logits = (each[restore].float() for each in rows)
        return reference.own_classes(_attended(attention, logits, bag_offsets))


def _attended(attention: Tensor, logits: Tensor, offsets: Tensor) -> Tensor:
    """[bags, queries, classes]. Inductor miscompiles the reference kernel's `searchsorted`."""
    starts = offsets.new_zeros(len(attention) + 1).index_add(
        0, offsets[1:-1], offsets[1:-1] * 0 + 1
    )
    bag, shape = starts.cumsum(0)[:-1], (len(offsets) - 1, attention.shape[1])
    peak = attention.new_full(shape, -torch.inf).scatter_reduce(
        0, bag[:, None].expand_as(attention), attention.detach(), "amax"
    )
    weights = (attention - peak[bag]).exp()
    weights = weights / attention.new_zeros(shape).index_add(0, bag, weights)[bag]
    return attention.new_zeros(*shape, shape[1]).index_add(0, bag, weights[:, :, None] * logits)
