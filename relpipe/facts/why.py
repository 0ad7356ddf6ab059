"""Trace one fact through the lake, to find the step that stopped it."""

import difflib
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from relpipe.config import Config
from relpipe.errors import UserError
from relpipe.facts import mentions, precisions, reading
from relpipe.facts.argument_types import ROLES, stored_types
from relpipe.facts.findings import Finding, Scored
from relpipe.facts.mentions import Row
from relpipe.facts.traits import Fact, Traits
from relpipe.lake import registry
from relpipe.lake.query import all_rows, literal, records
from relpipe.lake.tables import Lake
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.text.namesakes import NEW
from relpipe.text.negation import is_negated

STAGES = (
    *("unknown name", "never in one sentence", "not linked", "no pair", "stopped at the gate"),
    *("low score", "no evidence", "wrong types", "not scored yet", "refused by the checker"),
    *("below the threshold", "refused by a reviewer", "accepted"),
)
"""Ordered from the furthest from acceptance to the nearest."""
_SHOWN = 3
_SKIPPED = {
    "too_many_entities": ("Their sentences name too many entities.", "bags.max_entities"),
    "too_long": ("Their sentences are too long.", "bags.max_tokens"),
    "labelled": ("Their sentences are labelled examples, which are not scored.", "score.corpora"),
}
_UNFIT = ("No relation allows their types as head and tail in this order.", "kb.relations")


class Outcome(NamedTuple):
    stage: str
    reason: str
    setting: str | None = None  # the setting or command that would change the outcome
    sentences: Sequence[Row] = ()

    def progress(self) -> int:
        return STAGES.index(self.stage)


class Inquiry:
    def __init__(self, lake: Lake, config: Config) -> None:
        scored = lake.state.scoring
        if not scored:
            raise UserError(f"{lake.root} has no facts yet; run `relpipe score` first")
        self.lake, self.config, self.scored = lake, config, scored
        self.metrics = all_rows(lake, "relation_metrics")
        self.traits = Traits.of(self.metrics)

    def answer(self, head: str, relation: str, tail: str) -> Row:
        """Explain one fact. If a name has several entities, report the one that gets furthest."""
        relation = self._relation(relation)
        heads, tails = (mentions.entities_called(self.lake, name) for name in (head, tail))
        found = [(self._followed(a, relation, b), a, b) for a, b in product(heads, tails)]
        if not found:
            reason = f"The KB has no entity with the id, name or alias {tail if heads else head}."
            found = [
                (Outcome("unknown name", reason, "kb.entities"), {"name": head}, {"name": tail})
            ]
        outcome, *ends = max(found, key=lambda each: each[0].progress())
        fact: Row = {"relation": relation}
        for role, end in zip(ROLES, ends, strict=True):
            fact |= {f"{role}_id": end.get("entity_id"), f"{role}_name": end["name"]}
        return fact | outcome._asdict() | {"sentences": list(outcome.sentences[:_SHOWN])}

    def _followed(self, head: Row, relation: str, tail: Row) -> Outcome:
        fact = head["entity_id"], relation, tail["entity_id"]
        where = _is_fact(self.traits.canonical(fact))
        for row in records(self.lake, f"SELECT * FROM facts WHERE {where}"):
            evidence = records(self.lake, f"SELECT * FROM evidence WHERE {where} ORDER BY rank")
            shown = ("corpus", "doc_id", "sentence", "weight", "stated")
            return self._judged(row)._replace(
                sentences=[{n: e.get(n) for n in shown} for e in evidence]
            )
        shared = mentions.sentences_with(self.lake, fact[0], fact[2])
        if not shared:
            return self._apart(head, tail)
        corpora = sorted({row["corpus"] for row in shared})  # Each corpus is scored separately.
        outcomes = (self._rescored(fact, [r for r in shared if r["corpus"] == c]) for c in corpora)
        return max(outcomes, key=Outcome.progress)

    def _judged(self, row: Row) -> Outcome:
        """Explain a fact that has a row in `facts`."""
        if row.get("verdict") is not None:
            stage = "accepted" if row["verdict"] else "refused by a reviewer"
            return Outcome(stage, "A reviewer's verdict decides it.", "relpipe review import")
        own = next((each for each in self.metrics if each["relation"] == row["relation"]), None)
        if not (own and own["calibration"]):
            return Outcome("not scored yet", "An older release scored it.", "relpipe score")
        probability, checked = row["probability"], row["checked"]
        figures = f"Its probability is {probability:.2f}; the threshold is {own['threshold']:.2f}."
        figures += " The KB has it." * row["in_kb"]
        figures += " The KB gives the head another tail." * (row["conflict"] == "kb")
        if other := row["outweighed_by"]:
            figures += f" Its first sentence states {other} more clearly."
        if row["accepted"]:
            return Outcome("accepted", figures)
        if checked is not None and checked < reading.REFUSED:
            reason = f"Asked “{own['phrase']}”, the checker gives {checked:.2f}. {figures}"
            return Outcome("refused by the checker", reason, f"relations.{row['relation']}.phrase")
        if row["support"] < self.scored.settings.min_support:
            reason = f"Its first sentence has a weight of only {row['support']:.2f}."
            return Outcome("below the threshold", reason, "score.min_support")
        table = records(self.lake, "SELECT * FROM precisions WHERE relation IS NULL")
        low_enough = (
            p for p in range(99, 0, -1) if precisions.threshold_for(table, p / 100) <= probability
        )
        setting = next((f"score.precision={p / 100}" for p in low_enough), "relpipe review import")
        if own["phrase"] and checked is None and not row["in_kb"]:
            figures, setting = (
                f"{figures} The checker has not read it.",
                f"checker.budget, or {setting}",
            )
        return Outcome("below the threshold", figures, setting)

    def _rescored(self, fact: Fact, rows: list[Row]) -> Outcome:
        """Explain a fact with shared sentences but no row in `facts`, by rescoring them."""
        ways, sentence, spans, pairs = self.traits.both_ways(fact), [], [], []
        for number, row in enumerate(rows):
            for pair in row["pairs"] if not row["skipped"] else ():
                head, tail = (row["mentions"][pair[role]] for role in ROLES)
                if (ids := (head["entity_id"], tail["entity_id"])) in (way[0::2] for way in ways):
                    sentence.append(number)
                    spans.append(
                        [end[at] for end in (head, tail) for at in ("char_start", "char_end")]
                    )
                    pairs.append(ids)
        if not pairs:
            return Outcome(
                "no pair", *_SKIPPED.get(rows[0]["skipped"], _UNFIT), list(map(_cited, rows))
            )
        text = MarkedText([row["text"] for row in rows], np.array(sentence), np.array(spans))
        scored, cited = Scored(self._model, text, pairs), {row["text"]: _cited(row) for row in rows}
        found = [each for each in scored.findings(0, _SHOWN, gated=False) if each.fact in ways]
        found.sort(key=lambda each: -each.weight)
        sentences = {each.sentence: cited[each.sentence] for each in found}
        return self._shortfall(found, scored.gate.max())._replace(sentences=[*sentences.values()])

    def _shortfall(self, found: list[Finding], gate: float) -> Outcome:
        needed, least = self._model.card.gate_threshold, self.scored.settings.min_score
        score = max((each.score for each in found), default=0)
        if found and all(not f.weight and is_negated(f.sentence, f.spans) for f in found):
            return Outcome("no evidence", "Its sentences are negated.")
        if gate < needed:
            reason = f"The gate scores the pair {gate:.2f}, and it needs {needed:.2f} to pass."
            return Outcome("stopped at the gate", reason, "model.settings.gate_threshold")
        if score < least:
            reason = f"It scores {score:.2f}, and a fact needs {least} to be listed."
            return Outcome("low score", reason, "score.min_score")
        if not found[0].weight:
            return Outcome("no evidence", "Its sentences state it the other way round, or deny it.")
        relation, allowed = self.traits.canonical(found[0].fact)[1], stored_types(self.metrics)
        if any(end.startswith(NEW) for end in found[0].fact[0::2]):
            allowed |= stored_types(self.metrics, "kinds")
        takes = [
            f"a {r} of type {' or '.join(allowed[relation, r])}"
            for r in ROLES
            if (relation, r) in allowed
        ]
        if takes and records(
            self.lake, f"SELECT 1 FROM candidates WHERE {_is_fact(found[0].fact)}"
        ):
            return Outcome(
                "wrong types", f"{relation} takes {', and '.join(takes)}.", "kb.relations"
            )
        return Outcome("not scored yet", "Its sentences are newer than the facts.", "relpipe score")

    def _apart(self, head: Row, tail: Row) -> Outcome:
        """Explain a pair that no sentence links, though a sentence may contain both names."""
        for missing, other in ((head, tail), (tail, head)):
            if found := mentions.unlinked(self.lake, missing, other):
                return self._not_linked(missing, found)
        for missing in (head, tail):
            if not mentions.sentences_with(self.lake, missing["entity_id"], limit=1):
                if found := mentions.unlinked(self.lake, missing):
                    return self._not_linked(missing, found)
                reason = (
                    f"{missing['name']} is linked nowhere, and no stored sentence has its name."
                )
                return Outcome("not linked", reason, "an alias in kb.entities")
        return Outcome("never in one sentence", "Both are linked, but not together.", "bags.window")

    def _not_linked(self, entity: Row, found: mentions.Unlinked) -> Outcome:
        reason = f"“{found.words}” is not linked to {entity['entity_id']}: {found.cause}."
        is_blocked = found.words.casefold() in map(str.casefold, self.config.linker.block)
        setting = "linker.block" if is_blocked else "linker.pin, or an alias in kb.entities"
        return Outcome("not linked", reason, setting, [_cited(found.sentence)])

    def _relation(self, given: str) -> str:
        known = {*self._model.card.fact_relations.values(), *self.traits.mirrors}
        for name in sorted(known, key=lambda name: name != given):
            if name.casefold() == given.casefold():
                return name
        raise UserError(
            f"the model knows no relation {given}, only those with a triple in the training text, "
            f"such as {', '.join(difflib.get_close_matches(given, known, 10, 0))}"
        )

    @cached_property
    def _model(self) -> Model:
        return Model.load(registry.model_folder(self.lake, self.scored.model_id))


def _is_fact(fact: Fact) -> str:
    return "head_id = {} AND relation = {} AND tail_id = {}".format(*map(literal, fact))


def _cited(row: Row) -> Row:
    return {"corpus": row["corpus"], "doc_id": row["doc_id"], "sentence": row["text"]}
