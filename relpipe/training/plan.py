"""What the driver hands to the workers. Its paths must be visible to all of them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shard:
    """One worker's share of a split."""

    files: list[Path]
    n_bags: int


@dataclass(frozen=True)
class Plan:
    initial_model: Path
    train: list[Shard]
    valid: list[Shard]
    seed: int
    patience: int
