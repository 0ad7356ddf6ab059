"""A pretrained entailment model, which says whether a sentence states a claim."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers

from relpipe.models.kernels import trains_in_bf16

_TOKENS_AT_ONCE = {"cpu": 1 << 10, "cuda": 1 << 15}
_MAX_TOKENS = 512


def entailment_class(config: Any) -> int:
    """The model's number for "the sentence states it". Raises ValueError if it has none."""
    for number, label in config.id2label.items():
        if label.lower().startswith("entail") and len(config.id2label) > 1:
            return int(number)
    raise ValueError("it is no entailment model, as none of its labels is entailment")


class Entailment:
    def __init__(self, folder: str, device: torch.device) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder,
            trust_remote_code=False,
            split_special_tokens=True,  # "[SEP]" in a corpus is only text.
        )
        self._network = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.bfloat16 if trains_in_bf16(device) else torch.float32,
        ).to(device)
        self._device, self._yes = device, entailment_class(self._network.config)

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str], claims: Sequence[str]) -> np.ndarray:
        """The probability that each sentence states its claim."""
        verdicts = np.zeros(len(sentences))
        if not len(sentences):
            return verdicts
        limit = min(self._tokenizer.model_max_length, _MAX_TOKENS)
        encoded = self._tokenizer(list(sentences), list(claims), truncation=True, max_length=limit)
        for rows, length in self._batches(encoded["input_ids"]):
            inputs = {
                name: torch.tensor([values[row] for row in rows], device=self._device)
                for name, values in encoded.items()
            }
            with _distances_within(self._network, length):
                logits = self._network(**inputs).logits
            verdicts[rows] = logits.double().softmax(1)[:, self._yes].cpu().numpy()
        return verdicts

    def _batches(self, tokens: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], int]]:
        """Rows of one length, so that nothing is padded."""
        by_length = defaultdict(list)
        for row, each in enumerate(tokens):
            by_length[len(each)].append(row)
        for length, rows in by_length.items():
            size = max(1, _TOKENS_AT_ONCE[self._device.type] // length)
            yield from ((rows[at : at + size], length) for at in range(0, len(rows), size))


@contextmanager
def _distances_within(network: Any, length: int) -> Iterator[None]:
    """DeBERTa scores every token against 512 distances, though a sentence has far fewer.

    Leaving out the others changes no result, and saves a third of the time.
    """
    span = getattr(network.config, "position_buckets", 0)
    if network.config.model_type != "deberta-v2" or not 0 < length < span:
        yield
        return
    encoder = network.base_model.encoder
    table = encoder.get_rel_embedding()[span - length : span + length]

    def set_span(size: int) -> None:
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = size

    encoder.get_rel_embedding = lambda: table
    set_span(length)
    try:
        yield
    finally:
        del encoder.get_rel_embedding
        set_span(span)
