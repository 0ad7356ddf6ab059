"""A whole model: featuriser, word table and network. It is saved as safetensors plus JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor

from relpipe.errors import UserError
from relpipe.metrics.directions import FORWARD, are_directed, mirrored, undirected
from relpipe.models.aggregators import Statistics
from relpipe.models.allocator import keep_freed_memory
from relpipe.models.batch import Bags, Instances
from relpipe.models.devices import halved_to_fit
from relpipe.models.featuriser import FEATURISERS, Featuriser, MarkedText
from relpipe.models.network import Net, Network
from relpipe.models.presets import Settings
from relpipe.models.tensors import Inputs
from relpipe.text.negation import is_negated

FORMAT_VERSION = 3
CARD_FILE = "model.json"
_FEATURISER = "featuriser."
_TOKENS_AT_ONCE = {"cpu": 1 << 16, "cuda": 1 << 19}  # counted per instance

_CLEARLY = 2  # A sentence is not evidence if the reversed pair scores this many times higher.
SPARE_SENTENCES = 2
"""Extra sentences kept per fact, because rescoring with names hidden can reorder the best ones."""

TURNED_AWAY = -1.0
"""The score of a pair that the gate stopped, which leaves it out of every ranking."""


class KeptChecker(BaseModel):
    """The entailment model stored in the lake beside the trained models."""

    source: str
    revision: str | None = None  # its commit on Hugging Face
    digest: str
    files: list[str]


class Card(BaseModel):
    """A model's metadata: everything except its tensors."""

    format_version: int = FORMAT_VERSION
    model_id: str
    preset: str
    settings: Settings
    relations: list[str]
    na_label: str = "NA"
    name_index: str  # the file in the lake's `indexes` that linked the training examples
    examples_version: int
    pretrained: str | None = None  # the Hugging Face model that it began from, as id@commit
    gate_threshold: float = 0
    validation: dict[str, Any] = {}
    checker: KeptChecker | None = None
    phrases: dict[str, str] = {}  # by relation
    from_phrases: list[str] = []  # relations that had a phrase and no example
    negative_relations: list[str] = []  # relations whose sentences are often negated

    @property
    def classes(self) -> list[str]:
        return [self.na_label, *self.relations]

    @property
    def is_directed(self) -> bool:
        """Whether the labels include a direction, as `Cause-Effect(e2,e1)` does."""
        return self.settings.kind == "sentences" and are_directed(self.relations)

    @property
    def fact_relations(self) -> dict[int, str]:
        """Map score columns to relations. Backward labels are left to the reversed pair."""
        return {
            column: undirected(label) if self.is_directed else label
            for column, label in enumerate(self.relations)
            if not self.is_directed or label.endswith(FORWARD)
        }

    @property
    def weights_file(self) -> str:
        # Spark copies files to executors by name, so two models' names must differ.
        return f"{self.model_id}.safetensors"

    def combined(self, fine: np.ndarray, gate: np.ndarray) -> np.ndarray:
        """Return the final scores of bags that passed the gate."""
        return fine * gate[:, None] if self.settings.gate_scales_score else fine

    @classmethod
    def load(cls, folder: Path) -> "Card":
        fields = json.loads((folder / CARD_FILE).read_text(encoding="utf-8"))
        if fields["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} has format version {fields['format_version']}; upgrade relpipe"
            )
        return cls(**fields)


@dataclass
class Model:
    card: Card
    featuriser: Featuriser
    words: Tensor  # [vocabulary, word_dim]
    network: Network

    def __post_init__(self) -> None:
        keep_freed_memory()

    @classmethod
    def untrained(cls, card: Card, featuriser: Featuriser, words: Tensor) -> "Model":
        mirror = None
        if card.is_directed:
            mirror = [0, *(card.classes.index(mirrored(label)) for label in card.relations)]
        network = Network(card.settings, len(card.relations), mirror)
        return cls(card, featuriser, words, network.eval())

    @classmethod
    def load(cls, folder: Path) -> "Model":
        card = Card.load(folder)
        return cls.from_weights(card, folder / card.weights_file)

    @classmethod
    def from_weights(cls, card: Card, file: Path) -> "Model":
        tensors = load_file(file)
        names = [name for name in tensors if name.startswith(_FEATURISER)]
        arrays = {name.removeprefix(_FEATURISER): tensors.pop(name).numpy() for name in names}
        featuriser = FEATURISERS[card.settings.tokens](**arrays)
        model = cls.untrained(card, featuriser, tensors.pop("words"))
        model.network.load_state_dict(tensors)
        return model

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tensors = {
            _FEATURISER + name: torch.tensor(a) for name, a in self.featuriser.arrays().items()
        }
        # Clone, because in training the parameters are views of a few shared tensors.
        tensors |= {name: part.clone() for name, part in self.network.state_dict().items()}
        tensors["words"] = self.words
        save_file(tensors, folder / self.card.weights_file)
        (folder / CARD_FILE).write_text(self.card.model_dump_json(indent=2), encoding="utf-8")

    def to(self, device: torch.device) -> "Model":
        self.words, self.network = self.words.to(device), self.network.to(device)
        return self

    @torch.inference_mode()
    def statistics(self, net: Net, instances: Instances) -> Statistics:
        def of_rows(rows: range) -> Statistics:
            return self.network.statistics(net, Inputs.of(self.words, instances.part(rows)))

        batches = instances.batches(_TOKENS_AT_ONCE[self.words.device.type])
        parts = (part for rows in batches for part in halved_to_fit(of_rows, rows))
        return Statistics(*map(torch.cat, zip(*parts, strict=True)))

    def packed_statistics(self, net: Net, instances: Instances) -> np.ndarray:
        return self.statistics(net, instances).packed().cpu().numpy()

    def probabilities(self, net: Net, bags: Bags) -> np.ndarray:
        """Return one net's probabilities: [bags, relations], or [bags, 1] for the coarse net."""
        return self.finished(net, self.statistics(net, bags.instances), bags)

    @torch.inference_mode()
    def finished(self, net: Net, rows: Statistics, bags: Bags | None = None) -> np.ndarray:
        """Turn `rows` into probabilities for `bags`, or for each instance if `bags` is None."""
        aggregator, device = self.network.aggregator(net), self.words.device
        n_sentences = np.ones(len(rows.values), np.int64) if bags is None else bags.n_sentences
        sizes = torch.as_tensor(n_sentences, device=device)
        if bags is None or len(sizes) == len(rows.values):
            return aggregator.finish(rows, sizes).cpu().numpy()
        offsets = torch.as_tensor(bags.offsets, device=device)
        return aggregator.of_bags(rows, offsets, sizes).cpu().numpy()

    def gate(self, bags: Bags) -> np.ndarray:
        """Return the probability that each bag is not NA, or 1 if the model has no gate."""
        if not self.network.has_gate:
            return np.ones(len(bags.labels), np.float32)
        return self.probabilities("coarse", bags)[:, 0]

    def score(self, bags: Bags, gate: np.ndarray | None = None) -> np.ndarray:
        """Return scores, [bags, relations]. Bags that the gate stops get `TURNED_AWAY`."""
        gate = self.gate(bags) if gate is None else gate
        scores = np.full((len(gate), len(self.card.relations)), TURNED_AWAY, np.float32)
        passed = np.flatnonzero(gate >= self.card.gate_threshold)
        if len(passed):
            fine = self.probabilities(
                "fine", bags if len(passed) == len(gate) else bags.take(passed)
            )
            scores[passed] = self.card.combined(fine, gate[passed])
        return scores

    def sentence_scores(self, instances: Instances) -> np.ndarray:
        """Score each instance alone with the fine net. Return [instances, relations]."""
        return self.finished("fine", self.statistics("fine", instances))

    def evidence_weights(
        self, text: MarkedText, relations: np.ndarray, own: np.ndarray
    ) -> np.ndarray:
        """Return how strongly each sentence states its relation. `own` is the sentence's score.

        Names alone can make a fact likely. So for a model trained with hidden names, the weight is
        the geometric mean of the scores with names shown and hidden. A sentence that negates the
        fact, or clearly states its reverse, gets 0.
        """
        hides, each = self.card.settings.hide_names > 0, (np.arange(len(own)), relations)
        instances = self.featuriser(text, hide_names=hides)
        forward = self.sentence_scores(instances)[each] if hides else own
        backward = self.sentence_scores(instances._replace(spans=np.roll(instances.spans, 2, 1)))[
            each
        ]
        is_evidence = (backward <= _CLEARLY * forward) & ~self.denies(text, relations)
        return np.sqrt(own.astype(float) * forward) * is_evidence

    def denies(self, text: MarkedText, relations: np.ndarray) -> np.ndarray:
        is_negative = np.isin(self.card.relations, self.card.negative_relations)
        texts = (text.texts[sentence] for sentence in text.sentence)
        negated = np.fromiter(map(is_negated, texts, text.spans.tolist()), bool)
        return negated & ~is_negative[relations]

    @torch.inference_mode()
    def classify(self, instances: Instances) -> np.ndarray:
        """Return a sentence model's probabilities, [instances, classes]."""
        return self.statistics("fine", instances).values[:, 0].exp().cpu().numpy()
