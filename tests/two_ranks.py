"""One rank of a two-process step, which saves its weights and every tensor sent to a collective."""

import sys

import numpy as np
import torch
from tiny_models import random_bags, tiny_model
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from relpipe.training.feed import batch_of
from relpipe.training.step import Stepper


class Collectives(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.sent = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace == "c10d":
            tensors = [leaf for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)]
            self.sent += [
                (operator.name(), str(tensor.layout), tensor.numel()) for tensor in tensors
            ]
        return operator(*args, **kwargs or {})


def step_on(bag_numbers):
    model = tiny_model(
        "shtcnn-att",
        optimiser="sgd",
        dropout=0,
        learning_rate=1,
        word_learning_rate=1,
        gate_threshold=0,
    )
    model.words = torch.cat([model.words, torch.zeros(100_000, model.words.shape[1])])
    bags = random_bags(np.random.default_rng(0), 6).take(bag_numbers)
    step = Stepper(model.network, model.words, 10)
    with Collectives() as collectives:
        (batch,) = step.fitted([[batch_of(bags, len(model.words), 1 / len(bag_numbers))]])
        step(batch)
    return {"words": model.words, **model.network.state_dict()}, collectives.sent


if __name__ == "__main__":
    rank, folder = int(sys.argv[1]), sys.argv[2]
    torch.distributed.init_process_group("gloo", f"file://{folder}/meet", rank=rank, world_size=2)
    torch.save(step_on(np.arange(rank, 6, 2)), f"{folder}/{rank}.pt")
    torch.distributed.destroy_process_group()
