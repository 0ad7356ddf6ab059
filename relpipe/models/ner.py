"""Finding names with a Hugging Face NER model: the slow alternative to `text/tagger.py`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.models.hub import pinned
from relpipe.text.align import Discovery
from relpipe.text.kinds import kind_called

if TYPE_CHECKING:
    import torch

OnDevice = Callable[[Callable[["torch.device"], np.ndarray]], np.ndarray]
_AT_ONCE = 32  # sentences


def discovery_of(
    config: Config, commits: Mapping[str, str], on_device: OnDevice | None = None
) -> Discovery | None:
    """`commits` are the lake's. `on_device` runs `linker.ner`, by default in this process."""
    linker, blocked = config.linker, frozenset(config.linker.block)
    if not linker.ner:
        return Discovery(blocked) if linker.discover else None
    run, model = on_device or partial(_here, config.device), commits.get(linker.ner, linker.ner)
    return Discovery(blocked, lambda sentences: run(partial(recognised, model, sentences)))


def _here(device: str, work: Callable[[torch.device], np.ndarray]) -> np.ndarray:
    from relpipe.models.devices import best_device  # Torch is slow to import.

    return work(best_device(device))


def recognised(model: str, sentences: Sequence[str], device: torch.device) -> np.ndarray:
    """Return [names, 4]: sentence, start, end and kind, in reading order."""
    # Similar lengths need less padding.
    order = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
    ordered = [sentences[number] for number in order]
    results = recogniser(model, device)(ordered, batch_size=_AT_ONCE) if order else []
    found = [
        (number, name["start"], name["end"], kind)
        for number, names in zip(order, results, strict=True)
        for name in names
        if (kind := kind_called(name["entity_group"])) is not None
    ]
    return np.array(sorted(found), np.int64).reshape(-1, 4)


@cache
def recogniser(model: str, device: torch.device) -> Any:
    import torch
    import transformers

    from relpipe.models.kernels import trains_in_bf16

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        name, commit = pinned(model)
        return transformers.pipeline(
            "token-classification",
            name,
            revision=commit,
            aggregation_strategy="first",
            device=device,
            dtype=torch.bfloat16 if trains_in_bf16(device) else torch.float32,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
    except (OSError, ValueError) as error:
        raise UserError(f"linker.ner: {model} did not load: {str(error).splitlines()[0]}") from None
