"""One training step: gradients, their exchange between workers, and the update.

Of the word table, only the rows that a batch used are exchanged and updated.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from relpipe.models.kernels import kernels_for
from relpipe.models.network import Network
from relpipe.models.tensors import Inputs, Targets, on_device
from relpipe.training import collectives
from relpipe.training.batches import Batch, Room
from relpipe.training.replay import Replayed
from relpipe.training.update import Update


class Stepper:
    def __init__(self, network: Network, words: Tensor, total_steps: int) -> None:
        self.network, self.words, self.settings = network, words, network.settings
        self.steps, self.total_steps = 0, total_steps
        # CUDA graphs cannot capture these two encoders, which group by length on the host.
        self.is_replayed = kernels_for(words.device).__name__.endswith("gpu") and not (
            self.settings.transformer or self.settings.encoder == "attention-cnn"
        )
        is_padded = self.is_replayed or collectives.world_size() > 1
        self.update = Update(network, words, total_steps, rows_repeat=is_padded)
        self._room = Room()
        self._phases: tuple[Any, ...] = self._gradients, self.update
        if self.is_replayed:
            self._phases = Replayed(self._gradients), Replayed(self.update)

    def fitted(self, groups: Iterable[list[Batch]]) -> Iterator[Batch]:
        """Yield the batches, padded if needed. Workers agree on the sizes once per group."""
        for batches in groups:
            if self.update.rows_repeat:
                needs = collectives.gather([Room.needed_by(batch) for batch in batches])
                sizes = zip(*(room for rooms in needs for room in rooms), strict=True)
                self._room = self._room.grown_to(Room(*map(max, sizes)))
            for batch in batches:
                if self.is_replayed:
                    yield batch.padded(self._room)
                else:
                    yield batch.with_rows(self._room.rows) if self.update.rows_repeat else batch

    def __call__(self, batch: Batch) -> Tensor:
        """Update the model from one of the `fitted` batches, and return the mean loss per bag."""
        return self.on_tensors(*(on_device(array, self.words.device) for array in batch))

    def on_tensors(self, rows: Tensor, *others: Tensor) -> Tensor:
        gradients, update = self._phases
        loss, dense, of_rows = gradients(rows, *others)
        update(collectives.mean(dense), collectives.stack(rows), collectives.stack(of_rows))
        self.steps += 1
        return loss

    def _gradients(self, rows: Tensor, n_rows: Tensor, *batch: Tensor) -> tuple[Tensor, ...]:
        """Return the loss, the network's flattened gradients, and the word vectors' gradients."""
        settings, parameters = self.settings, self.update.parameters
        learns_words = settings.word_learning_rate > 0
        vectors = self.words.index_select(0, rows)
        vectors.requires_grad_(learns_words or settings.adversarial > 0)
        layout, targets = [tensor.long() for tensor in batch[:4]], Targets(*batch[4:])

        def derive(read: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            loss = self.network(Inputs(read, *layout), targets, self.is_replayed)
            wanted = [*parameters, vectors] if vectors.requires_grad else parameters
            found = torch.autograd.grad(loss, wanted, materialize_grads=True)
            dense = torch.cat([gradient.flatten() for gradient in found[: len(parameters)]])
            return loss.detach(), dense, found[-1] if vectors.requires_grad else dense[:0]

        loss, dense, of_rows = derive(vectors)
        if settings.adversarial:
            # Adversarial training (Miyato et al. 2017): perturb the words along their gradient.
            size = settings.adversarial * n_rows.sqrt() / (of_rows.norm() + 1e-12)
            _, more_dense, more_of_rows = derive(vectors + of_rows * size)
            dense, of_rows = dense.add_(more_dense), of_rows + more_of_rows
        return loss, dense, of_rows if learns_words else dense[:0]

    def state(self) -> dict[str, Tensor]:
        """Return every tensor that training changes, for a checkpoint."""
        return self.update.state() | {"words": self.words}

    def restore(self, tensors: dict[str, Tensor], steps: int) -> None:
        self.steps = steps
        for name, own in self.state().items():
            own.copy_(tensors[name])
