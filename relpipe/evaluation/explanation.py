"""Choose the held-out examples and trigrams that `relpipe explain` draws."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from relpipe.evaluation.held_out import HeldOut
from relpipe.evaluation.outcome import Case, Explanation
from relpipe.metrics.ranking import Ranking
from relpipe.models.attribution import contributions, input_attention, sentence_weights
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.training.examples import marked_text

CASES = 6
_SENTENCES_PER_CASE = 4
_TRIGRAMS = 6
_SENTENCES_PER_RELATION = 200
_AT_ONCE = 64


def sentence_case(model: Model, text: MarkedText) -> Case:
    """Explain the relation that the model scores highest for one sentence."""
    probabilities = model.sentence_scores(model.featuriser(text))[0]
    relation = probabilities.argmax(keepdims=True)
    title = f"{model.card.relations[relation[0]]}  {probabilities.max():.2f}"
    rows = [("counts", contributions(model, text, relation)[0])]
    attention = input_attention(model, text)
    return Case(title, [("attention", attention[0]), *rows] if attention else [("", rows[0][1])])


def explain_bags(model: Model, held_out: HeldOut, ranking: Ranking) -> Explanation:
    ranking = ranking.top(5000)
    stored = held_out.sentences(ranking.pair.tolist())
    names = [held_out.relations[relation] for relation in ranking.relation]
    column = np.array([model.card.relations.index(name) for name in names], np.int64)

    def weighed(place: int) -> tuple[MarkedText, np.ndarray]:
        """Return a bag's highest-weighted sentences and their weights."""
        text = marked_text(stored[ranking.pair[place]])
        weights = sentence_weights(model, text, column[place])
        heaviest = np.argsort(-weights, kind="stable")[:_SENTENCES_PER_CASE]
        return select_rows(text, heaviest), weights[heaviest]

    def case(place: int, remark: str = "") -> Case:
        text, weights = weighed(place)
        head, tail = (text.texts[0][start:end] for start, end in text.spans[0].reshape(2, 2))
        words = contributions(model, text, np.full(len(weights), column[place]))
        title = f"{head} → {names[place]} → {tail}  {ranking.score[place]:.2f}{remark}"
        return Case(title, [(f"{w:.0%}", each) for w, each in zip(weights, words, strict=True)])

    right = np.flatnonzero(ranking.correct)
    # Prefer bags of three or more sentences, whose weights are more informative.
    shown = right[np.argsort(held_out.truth.n_sentences[ranking.pair[right]] < 3, kind="stable")]
    shown = shown[np.sort(np.unique(column[shown], return_index=True)[1])]
    best = [weighed(place)[0] for place in right.tolist()]
    texts, spans = [each.texts[0] for each in best], np.array([each.spans[0] for each in best])
    return Explanation(
        [case(place) for place in shown[: CASES // 2]],
        best_trigrams(model, MarkedText(texts, np.arange(len(texts)), spans), column[right]),
        [case(p, ", but not in the KB") for p in np.flatnonzero(~ranking.correct)[: CASES // 2]],
    )


def best_trigrams(
    model: Model, text: MarkedText, relations: np.ndarray
) -> dict[str, list[tuple[str, float]]]:
    """Each sentence votes for its best trigram, with that trigram's weight."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for relation in np.unique(relations):
        rows = np.flatnonzero(relations == relation)[:_SENTENCES_PER_RELATION]
        for some in np.array_split(rows, len(rows) // _AT_ONCE + 1):
            for words in contributions(model, select_rows(text, some), relations[some]):
                trigram, weight = words.best_trigram()
                votes[model.card.relations[relation]][trigram] += max(weight, 1e-9)  # type: ignore[assignment]
    return {
        name: [
            (trigram, weight / found.total()) for trigram, weight in found.most_common(_TRIGRAMS)
        ]
        for name, found in votes.items()
    }


def select_rows(text: MarkedText, rows: Sequence[int] | np.ndarray) -> MarkedText:
    return MarkedText([text.texts[row] for row in rows], np.arange(len(rows)), text.spans[rows])
