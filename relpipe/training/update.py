"""AdamW or SGD for the network, and their lazy (sparse) forms for the word table.

The step count and the learning rates are tensors, so that a CUDA graph can capture an update.
"""

import math
from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from relpipe.models.network import Network

_BETAS, _EPSILON = (0.9, 0.999), 1e-8


class Update:
    def __init__(
        self, network: Network, words: Tensor, total_steps: int, rows_repeat: bool
    ) -> None:
        """Set `rows_repeat` if padding or another worker can list a word's row more than once."""
        self.words, self.settings, self.total_steps = words, network.settings, total_steps
        self.rows_repeat, settings = rows_repeat, network.settings
        groups = defaultdict(list)
        for name, parameter in network.named_parameters():
            is_pretrained = ".pretrained." in name
            rate = settings.transformer_learning_rate if is_pretrained else settings.learning_rate
            if parameter.requires_grad:
                groups[rate, settings.weight_decay if parameter.ndim > 1 else 0].append(parameter)
        self.parameters = [parameter for group in groups.values() for parameter in group]

        # Each group's parameters become views of one tensor, so a step is one call per group.
        self._groups = {key: _joined(group) for key, group in groups.items()}
        self._sizes = [len(joined) for joined in self._groups.values()]
        self._count = words.new_zeros((), dtype=torch.float64)
        is_adam, learns_words = settings.optimiser == "adam", settings.word_learning_rate > 0
        self._moments = words.new_zeros(2, sum(self._sizes) * is_adam)
        # A word's two moments are side by side, so that one lookup fetches both.
        self._word_moments = words.new_zeros(len(words) * is_adam * learns_words, 2, words.shape[1])
        self._word_sums = words.new_zeros(len(words) * rows_repeat * learns_words, words.shape[1])

    @torch.no_grad()
    def __call__(self, dense: Tensor, rows: Tensor, of_rows: Tensor) -> None:
        """Apply one update. `dense` is the flattened gradient of `parameters`.

        `rows` is [workers, rows] of the word table, and `of_rows` holds those rows' gradients.
        """
        settings, done = self.settings, self._count.add_(1) / (self.total_steps + 1)
        # Linear warm-up, then linear decay.
        pace = torch.minimum(done / settings.warm_up, 1 - done).float()
        if settings.max_gradient_norm:
            dense = dense * (settings.max_gradient_norm / (dense.norm() + 1e-6)).clamp(max=1)
        self._move_network(dense, pace)
        if settings.word_learning_rate > 0:
            gradients = self._means(rows, of_rows) if self.rows_repeat else of_rows[0]
            rows = rows.flatten()
            change = self._word_directions(rows, gradients) * (pace * settings.word_learning_rate)
            self.words.index_copy_(0, rows, self.words.index_select(0, rows).sub_(change))

    def state(self) -> dict[str, Tensor]:
        groups = {f"group.{n}": joined for n, joined in enumerate(self._groups.values())}
        return groups | {
            "count": self._count,
            "moments": self._moments,
            "word_moments": self._word_moments,
        }

    def _move_network(self, dense: Tensor, pace: Tensor) -> None:
        first = 0
        for (rate, decay), joined in self._groups.items():
            own = slice(first, first := first + len(joined))
            if self.settings.optimiser == "sgd":
                joined.sub_(dense[own].add(joined, alpha=decay) * (pace * rate))
                continue
            mean, variance = self._moments[:, own]
            adamw(
                [joined],
                [dense[own]],
                [mean],
                [variance],
                [],
                [(self._count - 1).float()],  # `adamw` increments the count itself.
                fused=True,
                amsgrad=False,
                beta1=_BETAS[0],
                beta2=_BETAS[1],
                lr=pace * rate,
                weight_decay=decay,
                eps=_EPSILON,
                maximize=False,
            )

    def _means(self, rows: Tensor, of_rows: Tensor) -> Tensor:
        """Average each row's gradient over the workers, so duplicate rows get the same update."""
        for own_rows, gradients in zip(rows, of_rows, strict=True):  # same order on every worker
            self._word_sums.index_add_(0, own_rows, gradients)
        means = self._word_sums.index_select(0, rows.flatten()) / len(rows)
        self._word_sums.index_fill_(0, rows.flatten(), 0)
        return means

    def _word_directions(self, rows: Tensor, gradients: Tensor) -> Tensor:
        """Return update directions. In lazy Adam, a word's moments change only when it is used."""
        if self.settings.optimiser == "sgd":
            return gradients
        moments = self._word_moments.index_select(0, rows)
        mean = moments[:, 0].lerp_(gradients, 1 - _BETAS[0])
        variance = moments[:, 1].lerp_(gradients.square(), 1 - _BETAS[1])
        self._word_moments.index_copy_(0, rows, moments)
        early = [1 - (self._count * math.log(beta)).exp() for beta in _BETAS]
        return (mean / variance.sqrt().add_(_EPSILON)).mul_(early[1].sqrt() / early[0])


def _joined(parameters: list[torch.nn.Parameter]) -> Tensor:
    joined = torch.nn.utils.parameters_to_vector(parameters).detach()
    torch.nn.utils.vector_to_parameters(joined, parameters)
    return joined
