"""Whether a new model should take the current one's place."""

from typing import Any

from relpipe.errors import UserError
from relpipe.evaluation.answers import Answers
from relpipe.evaluation.held_out import HeldOut
from relpipe.lake import registry
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.models.model import Card, Model, best_device
from relpipe.training.examples import Examples
from relpipe.training.validation import MIN_POSITIVES


def contest(examples: Examples, challenger: str, holder: str) -> dict[str, Any] | None:
    """Both models' figures on the validation data that neither trained on, if there is enough."""
    folders = [registry.model_folder(examples.lake, name) for name in (challenger, holder)]
    models = [Model.load(folder).to(best_device()) for folder in folders]
    cards = [model.card for model in models]
    if not _are_comparable(*cards) or lost_relations(cards[1], examples.lake):
        return None
    try:
        if models[0].card.settings.kind == "sentences":
            answers = [Answers.of(model, examples, "valid") for model in models]
            n_positive = sum(label != models[0].card.na_label for label in answers[0].truth)
            figures = [each.figures()["macro_f1"] for each in answers]
        else:
            held_out = HeldOut(
                examples, "valid", [f / registry.TRAINED_PAIRS_FILE for f in folders]
            )
            n_positive = held_out.truth.labels.any(1).sum()
            figures = [held_out.ranking(held_out.scores(model)).auc() for model in models]
    except UserError:  # The split is empty.
        return None
    if n_positive < MIN_POSITIVES:
        return None
    return {"against": holder, "own": figures[0], "theirs": figures[1]}


def lost_relations(card: Card, lake: Lake) -> list[str]:
    """Those that a bag model knows and the KB no longer has, as after a renaming."""
    if card.settings.kind != "bags":
        return []
    kept = query(lake, "SELECT DISTINCT relation FROM triples").rows
    return sorted(set(card.relations) - {name for (name,) in kept})


def _are_comparable(one: Card, other: Card) -> bool:
    """A preset that stops taking the KB at its word agrees with it less, and is none the worse."""
    teaching = {(card.settings.has_unlabelled, bool(card.phrases)) for card in (one, other)}
    is_taught_alike = one.preset != other.preset or len(teaching) == 1
    return one.settings.kind == other.settings.kind and is_taught_alike
