"""Linking a sample of the corpus against the KB."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from relpipe.config import Config
from relpipe.formats.records import Relation
from relpipe.text.align import align
from relpipe.text.name_index import NameIndex
from relpipe.text.type_signatures import ArgumentTypes

_SHOWN = 15
_NER_DOCUMENTS = 20  # The model is too slow for the whole sample.

Pair = tuple[str, str]


def preview_linking(
    documents: pa.Table,
    entities: pa.Table,
    triples: pa.Table,
    relations: Sequence[Relation],
    config: Config,
) -> dict[str, Any]:
    types = ArgumentTypes.of((each.head_types, each.tail_types) for each in relations)
    facts = _facts_by_relation(triples, relations)
    all_pairs = [pair for pairs in facts.values() for pair in pairs]
    arguments = pa.array({end for pair in all_pairs for end in pair}, pa.string())
    index = NameIndex.build(entities, triples, types, config.linker, arguments)
    sentences = [
        sentence
        for batch in (documents[:_NER_DOCUMENTS] if config.linker.ner else documents).to_batches()
        for sentence in align(batch, index, config.bags, config.linker.ner)[1].flatten().to_pylist()
    ]
    mentions = [
        (s["text"], *m.values()) for s in sentences if s["span"] == 1 for m in s["mentions"]
    ]
    sentence_of: dict[Pair, str] = {}
    for sentence in sentences:
        ids = [mention["entity_id"] for mention in sentence["mentions"]]
        sentence_of |= {
            (ids[pair["head"]], ids[pair["tail"]]): sentence["text"] for pair in sentence["pairs"]
        }

    about = {
        row["entity_id"]: row
        for row in entities.select(["entity_id", "name", "page", "types"]).to_pylist()
    }

    def name(entity_id: str) -> str:
        row = about.get(entity_id)
        return (row["page"] or row["name"]) if row else entity_id

    per_relation = []
    for relation, pairs in sorted(facts.items()):
        found = sorted(pairs & sentence_of.keys(), key=lambda pair: (len(sentence_of[pair]), pair))
        example = [*map(name, found[0]), sentence_of[found[0]]] if found else None
        per_relation.append(
            {
                "relation": relation,
                "kb_facts": len(pairs),
                "positive_bags": len(found),
                "example": example,
            }
        )

    linked = {entity_id for _, entity_id, _, _ in mentions}
    commonest = Counter(
        (text[start:end], entity_id) for text, entity_id, start, end in mentions
    ).most_common(_SHOWN)
    return {
        "mentions": len(mentions),
        "sample_mentions": [
            {
                "sentence": text,
                "start": start,
                "end": end,
                "entity_id": entity_id,
                "entity": name(entity_id),
            }
            for text, entity_id, start, end in random.Random(config.seed).sample(
                mentions, min(_SHOWN, len(mentions))
            )
        ],
        "commonest_names": [
            {"name": surface, "entity_id": entity_id, "entity": name(entity_id), "mentions": n}
            for (surface, entity_id), n in commonest
        ],
        "bags": len(sentence_of),
        "relations": per_relation,
        "reach": {
            "facts": len(all_pairs),
            "both_named": sum(head in about and tail in about for head, tail in all_pairs),
            "both_mentioned": sum(head in linked and tail in linked for head, tail in all_pairs),
            "together": sum(pair in sentence_of for pair in all_pairs),
        },
        "warnings": _column_warnings(triples, about) + _type_warnings(facts, relations, about),
    }


def _facts_by_relation(triples: pa.Table, relations: Sequence[Relation]) -> dict[str, set[Pair]]:
    names = {each.relation: each.name for each in relations}
    facts: dict[str, set[Pair]] = defaultdict(set, {name: set() for name in names.values()})
    for head, relation, tail in zip(
        *(triples[c].to_pylist() for c in ("head_id", "relation", "tail_id")), strict=True
    ):
        if head != tail and (relation in names or not names):
            facts[names.get(relation, relation)].add((head, tail))
    return facts


def _column_warnings(triples: pa.Table, entities: dict[str, Any]) -> list[str]:
    relations, tails = (
        sum(v in entities for v in triples[c][:1000].to_pylist()) for c in ("relation", "tail_id")
    )
    if relations > tails:
        return [
            "The triples' second column holds entities. The order must be "
            "head, relation, tail, or a header must say otherwise."
        ]
    return []


def _type_warnings(
    facts: dict[str, set[Pair]], relations: Sequence[Relation], entities: dict[str, Any]
) -> list[str]:
    warnings = []
    for relation in relations:
        types = ArgumentTypes.of([(relation.head_types, relation.tail_types)])
        ends = (
            entities.get(end, {}).get("types", []) for pair in facts[relation.name] for end in pair
        )
        roles = types.roles(ends).reshape(-1, 2, 2)
        fit, fit_swapped = (
            int((roles[:, head, 0] & roles[:, 1 - head, 1]).sum()) for head in (0, 1)
        )
        if fit_swapped > fit:
            warnings.append(
                f"{relation.name}: head and tail look swapped. {fit} triples fit its types, "
                f"and {fit_swapped} would the other way round."
            )
    return warnings
