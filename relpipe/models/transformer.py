"""A pretrained encoder that reads the text near a pair, with marker tokens around each entity."""

import re
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from relpipe.models.presets import Settings
from relpipe.models.tensors import Inputs, length_groups, ranges

MARKS = ("start", "end", "head start", "head end", "tail start", "tail end")
_TOKENS_AT_ONCE = {"cpu": 192, "cuda": 16384}  # Small length-sorted groups need little padding.
_MAX_NAME = 16  # tokens


class Transformer(nn.Module):
    """Its input embeddings are the model's word table, so it shares its tokens with the gate."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        config = AutoConfig.for_model(**settings.transformer_config)
        self.pretrained: Any = without_ends(AutoModel.from_config(config, dtype=torch.float32))
        self.pretrained.marks = nn.Parameter(torch.zeros(len(MARKS), settings.word_dim))
        # The word table is stored scaled for the convolutions. Dividing by this undoes that.
        self.table_scale = nn.Buffer(torch.ones(()))
        self.context, self.dim = settings.context, 3 * config.hidden_size
        if settings.frozen_layers:
            for name, parameter in self.pretrained.named_parameters():
                layer = re.search(r"\.(\d+)\.", name)
                parameter.requires_grad_(bool(layer and int(layer[1]) >= settings.frozen_layers))

    def forward(self, inputs: Inputs, positions: Tensor) -> Tensor:
        rows, lengths, marks = self._marked(inputs)
        used, rows = rows.unique(return_inverse=True)  # All markers occur, so they sort first.
        words = inputs.vectors[used[len(MARKS) :] - len(MARKS)] / self.table_scale
        table = torch.cat([self.pretrained.marks, words])
        groups, restore = length_groups(lengths, _TOKENS_AT_ONCE[lengths.device.type])
        encoded = []
        for some in groups:
            width = int(lengths[some].max())
            mask = torch.arange(width, device=some.device) < lengths[some, None]
            embedded = table[rows[some, :width]]
            states = self.pretrained(inputs_embeds=embedded, attention_mask=mask).last_hidden_state
            at_marks = states[torch.arange(len(some), device=some.device)[:, None], marks[some]]
            encoded.append(at_marks.flatten(1))
        return torch.cat(encoded)[restore]

    def _marked(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Return padded rows of markers and words, their lengths, and opening markers' positions.

        Only words within `context` tokens of a name are kept, or twice that between the two names.
        """
        first, stop = inputs.offsets[inputs.sentence], inputs.offsets[inputs.sentence + 1]
        token, instance = ranges(first, stop)
        place, spans = (token - first[instance])[:, None], inputs.spans[instance]
        starts, ends = spans[:, 0::2], torch.minimum(spans[:, 1::2], spans[:, 0::2] + _MAX_NAME)
        distance = place - place.clamp(starts, ends - 1)
        reach = torch.where(distance.prod(1) < 0, 2 * self.context, self.context)
        kept = distance.abs().amin(1) <= reach

        # Sorting by these keys puts each marker next to its word, whose key is 3 * place + 1.
        n, device = len(first), first.device
        around = 3 * inputs.spans - torch.tensor([0, 1, 0, 1], device=device)
        mark_keys = torch.cat(
            [torch.full((n, 1), -1, device=device), 3 * (stop - first)[:, None], around], 1
        )
        keys = torch.cat([mark_keys.flatten(), 3 * place[kept, 0] + 1])
        owner = torch.cat(
            [torch.arange(n, device=device).repeat_interleave(len(MARKS)), instance[kept]]
        )
        values = torch.cat(
            [
                torch.arange(len(MARKS), device=device).repeat(n),
                inputs.tokens[token[kept]] + len(MARKS),
            ]
        )
        lengths = owner.bincount()
        column = (owner * (keys.max() + 2) + keys).argsort(stable=True).argsort() - (
            lengths.cumsum(0) - lengths
        )[owner]
        rows = values.new_zeros(n, int(lengths.max()))
        rows[owner, column] = values
        return rows, lengths, column[: n * len(MARKS)].view(n, -1)[:, 0::2]


def without_ends(encoder: nn.Module) -> nn.Module:
    """Remove the input embeddings and the pooler, which relpipe does not use."""
    encoder.set_input_embeddings(None)  # type: ignore[operator]
    encoder.pooler = None  # type: ignore[assignment]
    return encoder
