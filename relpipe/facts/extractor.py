"""The facts in one piece of raw text, without Spark or Ray."""

from collections import defaultdict
from functools import cached_property
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from relpipe.checker.choosing import Checker, given_phrases, phrases_for
from relpipe.checker.questions import Ask, question
from relpipe.config import Config
from relpipe.facts import reading
from relpipe.facts.argument_types import ROLES, fits, stored_types
from relpipe.facts.findings import Finding, Scored
from relpipe.facts.knowledge import Knowledge
from relpipe.facts.roles import Roles
from relpipe.facts.standards import HEAVIEST, Standards
from relpipe.facts.text_entities import TextEntities
from relpipe.facts.traits import Fact, Traits
from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Document
from relpipe.lake import registry
from relpipe.lake.query import all_rows, query
from relpipe.lake.schemas import table_schema
from relpipe.lake.tables import Lake
from relpipe.models.devices import best_device
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import SPARE_SENTENCES, Model
from relpipe.models.ner import discovery_of
from relpipe.text.align import align, marked_pairs
from relpipe.text.name_index import open_index
from relpipe.text.namesakes import NEW

Row = dict[str, Any]
_TRAINED_FACTS = f"""SELECT head_id, relation, tail_id FROM facts
WHERE seen_in_training AND head_id NOT LIKE '{NEW}%' AND tail_id NOT LIKE '{NEW}%'"""
_JUDGED = pa.schema(
    [(name, pa.string()) for name in ("relation", "conflict", "outweighed_by")]
    + [(name, pa.bool_()) for name in ("in_kb", "pair_in_kb", "verdict", "accepted")]
    + [(f"{role}_is_new", pa.bool_()) for role in ROLES]
    + [
        (name, pa.float64())
        for name in ("score", "support", "checked", "log_odds", "probability", "rival", "role_fit")
    ]
)
_JUDGED = pa.schema([*_JUDGED, *(_JUDGED.field(n).with_name(c) for n, c in HEAVIEST.items())])


class Extractor:
    """The current model, loaded once. It scores a text as if that were a whole corpus."""

    def __init__(self, config: Config) -> None:
        lake = Lake.open(config.lake)
        folder = registry.model_folder(lake)
        self.config, self.model = config, Model.load(folder)
        card, metrics = self.model.card, all_rows(lake, "relation_metrics")
        self.index = open_index(str(lake.name_index()))
        trained = pq.ParquetFile(folder / registry.TRAINED_PAIRS_FILE).read().to_pydict()
        self._trained = set(zip(trained["head_id"], trained["tail_id"], strict=True))
        self.traits, self._types = Traits.of(metrics), stored_types(metrics)
        self.kb, self._kinds = Knowledge(lake, self.traits), stored_types(metrics, "kinds")
        self._lake, self._discovery = lake, discovery_of(config, lake.state.ner_commits)

        relations, scored = (
            self.traits.listed(card.fact_relations.values()),
            lake.state.scoring,
        )
        is_measured = (
            scored and scored.model_id == card.model_id
        )  # Calibration belongs to one model.
        stored = Standards.stored(metrics if is_measured else [], config.score.min_support)
        self.standards = stored or Standards.usual(card, relations, config.score)
        self._roles = Roles(query(lake, _TRAINED_FACTS).rows if stored else (), self.kb.known)
        self._checker = Checker.of(config, card.checker, lake.store)
        known = card.phrases | given_phrases(config, all_rows(lake, "relations"))
        self._phrases = phrases_for(relations, known) if self._checker else {}

    def __call__(self, text: str, title: str | None = None) -> list[Row]:
        """Rows with the columns of `facts`, best first."""
        sentences, known = self._aligned(text, title)
        texts, sentence, spans, entities = marked_pairs(sentences)
        ids, settings = list(map(known.id_of, entities.to_pylist())), self.config.score
        if not ids:
            return []
        scored = Scored(
            self.model,
            MarkedText(texts, sentence, spans),
            list(zip(ids[0::2], ids[1::2], strict=True)),
        )
        by_fact, seen = defaultdict[Fact, list[Finding]](list), set()
        for given in scored.findings(
            settings.min_score, settings.evidence_per_fact + SPARE_SENTENCES
        ):
            found = given.canonical(self.traits)
            if self.kb.verdicts.get(found.fact) or (
                found.weight > 0 and self._fits(found.fact, known)
            ):
                by_fact[found.fact].append(found)
                seen |= {found.fact} if given.fact[0::2] in self._trained else set()
        rows = {fact: self._row(found, fact in seen, known) for fact, found in by_fact.items()}
        return sorted(self._judged(rows), key=lambda row: -row["score"]) if rows else []

    def mentions(self, text: str, title: str | None = None) -> list[Row]:
        """Return each linked mention's `words`, `entity_id`, `name` and `sentence`."""
        sentences, known = self._aligned(text, title)
        return [
            {
                "words": row["text"][mention["char_start"] : mention["char_end"]],
                "entity_id": (entity := known.id_of(mention["entity_id"])),
                "name": known.names.get(entity),
                "sentence": row["position"],
            }
            for row in sentences.to_pylist()
            for mention in row["mentions"] * (row["span"] == 1)
        ]

    def _aligned(self, text: str, title: str | None) -> tuple[pa.Array, TextEntities]:
        document = pa.RecordBatch.from_pylist([{"title": title, "text": text}], SCHEMAS[Document])
        _, sentences, sightings = align(document, self.index, self.config.bags, self._discovery)
        return sentences.flatten(), TextEntities(self._lake, self.kb, text, sightings)

    def _fits(self, fact: Fact, known: TextEntities) -> bool:
        """The model has seen few pairs with a new entity, so both ends' kinds must fit there."""
        ends = dict(zip(ROLES, fact[0::2], strict=True))
        tests = [(self._types, role, self.kb.types.get(end)) for role, end in ends.items()]
        if known.kinds.keys() & ends.values():
            kinds = {role: known.kinds.get(e) or self.kb.kinds.get(e) for role, e in ends.items()}
            tests += [(self._kinds, role, [kind]) for role, kind in kinds.items() if kind]
        return all(fits(allowed, fact[1], role, own) for allowed, role, own in tests)

    def _row(self, found: list[Finding], is_seen: bool, known: TextEntities) -> Row:
        by_sentence = {each.sentence: each for each in sorted(found, key=lambda each: each.weight)}
        heaviest = sorted(by_sentence.values(), key=lambda each: -each.weight)
        (head, relation, tail) = fact = heaviest[0].fact
        best, checked = heaviest[0], None
        if relation in self._phrases and not (is_seen and fact in self.kb.known):
            best, checked = self._checked(heaviest, [known.names.get(head), known.names.get(tail)])
        return (
            dict.fromkeys(table_schema("facts").columns)
            | self.kb.columns(fact)
            | {
                "head_id": head,
                "head_name": known.names.get(head) or best.words()[0],
                "relation": relation,
                "tail_id": tail,
                "tail_name": known.names.get(tail) or best.words()[1],
                "head_is_new": head in known.kinds,
                "tail_is_new": tail in known.kinds,
                "score": max(each.score for each in found),
                "seen_in_training": is_seen,
                "n_docs": 1,
                "model_id": self.model.card.model_id,
                "support": best.weight,
                "checked": checked,
                "role_fit": self._roles.fit(fact),
                "sentence": best.sentence,
            }
        )

    def _checked(self, heaviest: list[Finding], names: list[str | None]) -> tuple[Finding, float]:
        phrase = self._phrases[heaviest[0].fact[1]]
        further = heaviest[1 : 1 + reading.FURTHER_SENTENCES]
        read = [
            heaviest[0],
            *(each for each in further if each.weight >= reading.LEAST_FURTHER_WEIGHT),
        ]
        asked = [question(each.sentence, each.spans, names, phrase) for each in read]
        verdicts = self._ask(asked[:1]).tolist()
        if verdicts[0] < reading.SURE:
            verdicts += self._ask(asked[1:]).tolist()
        return read[verdicts.index(max(verdicts))], max(verdicts)

    @cached_property
    def _ask(self) -> Ask:
        assert self._checker
        return self._checker.load(best_device(self.config.device))

    def _judged(self, rows: dict[Fact, Row]) -> list[Row]:
        standards, claims, heaviest = self.standards, defaultdict(list), dict[tuple, Row]()
        for row in sorted(rows.values(), key=itemgetter("support", "relation"), reverse=True):
            first = heaviest.setdefault((row["head_id"], row["tail_id"], row["sentence"]), row)
            row |= {column: first[name] for name, column in HEAVIEST.items()}
        rated = standards.rated(pa.Table.from_pylist(list(rows.values()), _JUDGED)).to_pylist()
        for fact, row in zip(rows, rated, strict=True):
            is_open = row["verdict"] is None and row["support"] >= standards.min_support
            for slot in self.traits.slots(fact) if is_open or row["verdict"] else ():
                claims[slot].append((fact, row["probability"] if is_open else 1.0))
        for fact, row in zip(rows, rated, strict=True):
            others = (p for slot in self.traits.slots(fact) for f, p in claims[slot] if f != fact)
            row["rival"] = max(others, default=None)
        decided = standards.decided(pa.Table.from_pylist(rated, _JUDGED)).to_pylist()
        joined = (own | judged for own, judged in zip(rows.values(), decided, strict=True))
        return [{name: row[name] for name in table_schema("facts").columns} for row in joined]
