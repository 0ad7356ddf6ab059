"""Entities that the KB lacks, found by a named-entity model and given provisional ids."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from relpipe.errors import UserError

PROVISIONAL = "ner:"
_MIN_CONFIDENCE = 0.9


def find_entities(model: str, sentences: Sequence[str]) -> list[tuple[int, int, int, str, str]]:
    """Return (sentence, start, end, id, type) for each entity. The id is made of type and name."""
    order = sorted(
        range(len(sentences)), key=lambda i: len(sentences[i])
    )  # Similar lengths need less padding.
    results = recogniser(model)([sentences[i] for i in order], batch_size=32) if order else []
    found = []
    for sentence, entities in zip(order, results, strict=True):
        for entity in entities:
            start, end, kind = entity["start"], entity["end"], entity["entity_group"]
            name = "_".join(sentences[sentence][start:end].casefold().split())
            # MISC is mostly adjectives, such as "German".
            if entity["score"] >= _MIN_CONFIDENCE and kind != "MISC" and len(name) > 1:
                found.append((sentence, start, end, f"{PROVISIONAL}{kind}:{name}", kind))
    return found


@cache
def recogniser(model: str) -> Any:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline(
            "token-classification",
            model,
            aggregation_strategy="first",
            device="cuda" if torch.cuda.is_available() else "cpu",
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
    except (OSError, ValueError) as error:
        raise UserError(f"linker.ner: {model} did not load: {str(error).splitlines()[0]}") from None
