"""A pretrained entailment model, which says whether a sentence states a claim."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from relpipe.models.allocator import keep_freed_memory
from relpipe.models.cores import across_cores
from relpipe.models.deberta import MAX_TOKENS, Deberta, Tokens, is_deberta_v3
from relpipe.models.devices import halved_to_fit
from relpipe.models.int8 import multiplies_int8
from relpipe.models.kernels import trains_in_bf16
from relpipe.models.tensors import on_device

Encoded = Mapping[str, Tokens]

_TOKENS_AT_ONCE = {"cpu": 1 << 10, "cuda": 1 << 15}
_GPU_LENGTH_MULTIPLE = 16  # On a GPU, a small batch costs as much as a large one.
# Quantisation is fitted to these, so a verdict does not depend on what else is asked.
_SAMPLE = {
    "Marie Curie was born on 7 November 1867 in Warsaw, and later studied physics at the "
    "University of Paris.": "Marie Curie studied at the University of Paris.",
    "The drug did not cause seizures in any of the 24 patients (p < 0.05), although two reported "
    "nausea.": "The drug causes seizures.",
    'He is known for his roles in "Vertigo", "Rope" and "Harvey".': "Harvey was directed by him.",
    "Lyon is a city in France.": "France contains Lyon.",
}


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
        keep_freed_memory()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder,
            trust_remote_code=False,
            split_special_tokens=True,  # "[SEP]" in a corpus is only text.
        )
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        self._yes, is_int8 = (
            entailment_class(config),
            multiplies_int8(device) and is_deberta_v3(config),
        )
        network = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            dtype="auto"
            if is_int8
            else torch.bfloat16
            if trains_in_bf16(device)
            else torch.float32,
        ).to(device)
        self._logits = partial(_from_transformers, network)
        if is_int8:
            sample = self._encoded(list(_SAMPLE), list(_SAMPLE.values()))["input_ids"]
            self._logits = partial(_in_int8, Deberta(network, sample))

    def __call__(self, sentences: Sequence[str], claims: Sequence[str]) -> np.ndarray:
        """The probability that each sentence states its claim."""
        verdicts = np.zeros(len(sentences))
        if len(sentences):
            for rows, logits in self._logits(self._encoded(sentences, claims)):
                verdicts[rows] = logits.double().softmax(1)[:, self._yes].cpu().numpy()
        return verdicts

    def _encoded(self, sentences: Sequence[str], claims: Sequence[str]) -> Encoded:
        limit = min(self._tokenizer.model_max_length, MAX_TOKENS)
        return self._tokenizer(list(sentences), list(claims), truncation=True, max_length=limit)


def _in_int8(network: Deberta, encoded: Encoded) -> Iterator[tuple[list[int], Tensor]]:
    """Each batch's rows and their logits."""
    tokens, batches = encoded["input_ids"], defaultdict(list)
    order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
    for row, end in zip(order, accumulate(len(tokens[row]) for row in order), strict=True):
        batches[end // _TOKENS_AT_ONCE["cpu"]].append(row)

    def read(rows: list[int]) -> tuple[list[int], Tensor]:
        return rows, network([tokens[row] for row in rows])

    # A single batch is quicker with every core on each product.
    return (across_cores if len(batches) > 1 else map)(read, batches.values())


def _from_transformers(network: Any, encoded: Encoded) -> Iterator[tuple[list[int], Tensor]]:
    """Each batch's rows and their logits. A CPU's batch has one length, so nothing is padded."""
    by_length, device, pad = defaultdict(list), network.device, network.config.pad_token_id
    multiple = 1 if device.type == "cpu" or pad is None else _GPU_LENGTH_MULTIPLE
    for row, each in enumerate(encoded["input_ids"]):
        by_length[-(-len(each) // multiple)].append(row)

    def read(alike: list[int], some: range) -> tuple[list[int], Tensor]:
        rows = alike[some.start : some.stop]
        length, inputs = max(len(encoded["input_ids"][row]) for row in rows), {}
        for name, values in encoded.items():
            padded = np.full((len(rows), length), pad or 0 if name == "input_ids" else 0)
            for own, row in zip(padded, rows, strict=True):
                own[: len(values[row])] = values[row]
            inputs[name] = on_device(padded, device)
        with torch.inference_mode(), _distances_within(network, length):
            return rows, network(**inputs).logits

    for length, alike in by_length.items():
        size = max(1, _TOKENS_AT_ONCE[device.type] // (length * multiple))
        for at in range(0, len(alike), size):
            yield from halved_to_fit(partial(read, alike), range(len(alike))[at : at + size])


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
