"""Training curves as TensorBoard's event files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tensorboardX import SummaryWriter

from relpipe.lake.store import Store


def write_curves(logs: Store, epochs: Sequence[Mapping[str, Any]]) -> None:
    """Write a new file on each call, because S3 objects cannot be appended to."""
    with TemporaryDirectory(prefix="relpipe-") as folder:
        with SummaryWriter(folder, filename_suffix=f".{epochs[0]['epoch']:06}") as writer:
            for metrics in epochs:
                for name, value in metrics.items():
                    if name != "epoch" and value is not None:
                        group = "train" if name == "loss" else "validation"
                        writer.add_scalar(f"{group}/{name}", value, metrics["epoch"])
        for file in Path(folder).iterdir():
            logs.write(file.name, file)
