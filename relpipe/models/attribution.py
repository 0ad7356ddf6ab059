"""Attribute a model's score to words, and to the sentences of a bag."""

from typing import NamedTuple

import numpy as np
import torch

from relpipe.errors import UserError
from relpipe.models.attention_cnn import AttentionCnn
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.models.tensors import Inputs
from relpipe.text.tokens import tokenise


class Weighed(NamedTuple):
    """One sentence, with a weight for each word."""

    text: str
    words: np.ndarray  # [words, 2] start and end in `text`
    roles: np.ndarray  # [words] 1 in the head, 2 in the tail, or else 0
    weights: np.ndarray  # [words]

    def best_trigram(self) -> tuple[str, float]:
        """Return the heaviest trigram and its weight. An entity is one word, e1 or e2."""
        opens = np.flatnonzero((self.roles == 0) | (np.diff(self.roles, prepend=0) != 0))
        sums = np.convolve(np.add.reduceat(self.weights, opens), np.ones(3), "valid")
        first = int(sums.argmax()) if len(opens) > 3 else 0
        written = (
            f"e{self.roles[word]}" if self.roles[word] else self.text[slice(*self.words[word])]
            for word in opens[first : first + 3]
        )
        return " ".join(written).lower(), float(sums[first])


def contributions(model: Model, text: MarkedText, relations: np.ndarray) -> list[Weighed]:
    """Return what each word adds to the log-odds of its sentence's relation: gradient times input.

    In a CNN, max-pooling passes a gradient only to the windows that gave a maximum.
    """
    inputs = _unshared_inputs(model, text)
    rows = model.network.statistics("fine", inputs)
    alone = torch.ones(len(relations), device=model.words.device)
    scores = model.network.fine.finish(rows, alone)[np.arange(len(relations)), relations]
    (gradient,) = torch.autograd.grad(
        scores.double().logit(1e-30).nan_to_num().sum(), inputs.vectors
    )
    return _by_word(model, text, (gradient * inputs.vectors).sum(1))


def input_attention(model: Model, text: MarkedText) -> list[Weighed] | None:
    """Return the two entities' mean attention over the words, or None if the model has none."""
    encoder = dict(model.network.fine_encoder.items()).get("text")
    if not isinstance(encoder, AttentionCnn) or encoder.settings.input_attention == "none":
        return None
    inputs = _unshared_inputs(model, text)
    each = torch.arange(len(text.texts), device=model.words.device).split(1)
    weights = [encoder.input_attention(inputs, one)[0].mean(1) for one in each]
    return _by_word(model, text, torch.cat(weights))


@torch.inference_mode()
def sentence_weights(model: Model, text: MarkedText, relation: int) -> np.ndarray:
    """Return each sentence's share of one bag's score for `relation`."""
    rows = model.statistics("fine", model.featuriser(text))
    from_end = relation - len(model.card.relations)  # Some aggregators put NA first.
    match rows.attention.shape[1]:
        case 0:
            best = rows.values[:, 0, from_end].argmax().item()
            return (np.arange(len(text.texts)) == best).astype(float)
        case queries:
            return rows.attention[:, from_end if queries > 1 else 0].softmax(0).cpu().numpy()


def _unshared_inputs(model: Model, text: MarkedText) -> Inputs:
    """Return inputs in which every token has its own vector, and so its own gradient."""
    if model.card.settings.tokens == "lexical":
        raise UserError(f"{model.card.preset} reads features, not words, so it cannot be explained")
    instances = model.featuriser(text)
    vectors = model.words[torch.from_numpy(instances.tokens)].requires_grad_()
    return Inputs.of(vectors, instances._replace(tokens=np.arange(len(vectors))))


def _by_word(model: Model, text: MarkedText, token_weights: torch.Tensor) -> list[Weighed]:
    tokens, weights, found = model.featuriser.cut(text.texts), token_weights.detach().cpu(), []
    for n, (sentence, spans) in enumerate(zip(text.texts, text.spans, strict=True)):
        words, own = tokenise([sentence]), slice(*tokens.offsets[n : n + 2])
        word = np.searchsorted(words.end, tokens.start[own] - tokens.text_starts[n], "right")
        sums = np.bincount(word, weights[own].numpy(), len(words.end) + 1)[:-1]
        inside = (words.end[:, None] > spans[0::2]) & (words.start[:, None] < spans[1::2])
        roles = np.where(inside[:, 0], 1, 2 * inside[:, 1])
        found.append(Weighed(sentence, np.column_stack([words.start, words.end]), roles, sums))
    return found
