"""Whether a new model should take the current one's place."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.evaluation.outcome import Outcome
from relpipe.lake import registry
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.models.model import Card
from relpipe.training.examples import Examples
from relpipe.training.validation import MIN_POSITIVES

Evaluate = Callable[[Examples, str, Sequence[Path]], Sequence[Outcome]]
_MOST_SCORES = 30_000_000  # bags times relations, which are held in memory


def promote_if_due(
    examples: Examples, model_id: str, config: Config, evaluate: Evaluate
) -> dict[str, Any]:
    holder, rule = registry.current(examples.lake), config.train.promote
    is_contested = holder and rule == "if-better"
    figures = contest(examples, model_id, str(holder), evaluate) if is_contested else None
    is_promoted = rule != "never" and not (figures and figures["own"] < figures["theirs"])
    if is_promoted:
        registry.promote(examples.lake, model_id)
    return {"promoted": is_promoted, "contest": figures}


def contest(
    examples: Examples, challenger: str, holder: str, evaluate: Evaluate
) -> dict[str, Any] | None:
    """Both models' figures on the validation data that neither trained on, if there is enough."""
    folders = [registry.model_folder(examples.lake, name) for name in (challenger, holder)]
    cards = [Card.load(folder) for folder in folders]
    if not _are_comparable(*cards) or lost_relations(cards[1], examples.lake):
        return None
    sample = replace(examples, most_held_out=_MOST_SCORES // len(cards[0].classes))
    try:
        own, theirs = evaluate(sample, "valid", folders)
        if own.n_positive() < MIN_POSITIVES:
            return None
    except UserError:  # The split is empty.
        return None
    return {"against": holder, "own": own.quality(), "theirs": theirs.quality()}


def lost_relations(card: Card, lake: Lake) -> list[str]:
    """The relations that a bag model knows and the KB no longer has, as after a renaming."""
    if card.settings.kind != "bags":
        return []
    kept = query(lake, "SELECT DISTINCT relation FROM triples").rows
    return sorted(set(card.relations) - set(card.from_phrases) - {name for (name,) in kept})


def _are_comparable(one: Card, other: Card) -> bool:
    """Learning that the KB is incomplete lowers agreement with it, without making a model worse."""
    teaching = {(card.settings.has_unlabelled, bool(card.phrases)) for card in (one, other)}
    is_taught_alike = one.preset != other.preset or len(teaching) == 1
    return one.settings.kind == other.settings.kind and is_taught_alike
