"""Linking a sample of the corpus against the KB."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from relpipe.config import Config, Linker
from relpipe.formats.records import Relation
from relpipe.models.ner import discovery_of
from relpipe.preview.causes import why_no_positive_bag
from relpipe.text.align import align
from relpipe.text.name_index import NameIndex
from relpipe.text.names import ignores_case
from relpipe.text.type_signatures import ArgumentTypes

_SHOWN = 15
_WORTH_A_SETTING = 1.2  # times as many positive bags
_NER_DOCUMENTS = 20  # The model is too slow for the whole sample.

Pair = tuple[str, str]


def preview_linking(
    documents: pa.Table,
    entities: pa.Table,
    triples: pa.Table,
    relations: Sequence[Relation],
    config: Config,
) -> dict[str, Any]:
    facts = _facts_by_relation(triples, relations)
    all_pairs = [pair for pairs in facts.values() for pair in pairs]
    arguments = pa.array({end for pair in all_pairs for end in pair}, pa.string())
    types = ArgumentTypes.of((each.head_types, each.tail_types) for each in relations)

    def linked_sentences(linker: Linker) -> list[dict[str, Any]]:
        index = NameIndex.build(entities, triples, types, linker, arguments)
        batches = (documents[:_NER_DOCUMENTS] if linker.ner else documents).to_batches()
        rows = (
            align(batch, index, config.bags, discovery_of(config, {})).sentences.flatten()
            for batch in batches
        )
        return [sentence for batch in rows for sentence in batch.to_pylist()]

    sentences = linked_sentences(config.linker)
    mentions = [
        (s["text"], *m.values()) for s in sentences if s["span"] == 1 for m in s["mentions"]
    ]
    sentence_of = _sentence_of_each_pair(sentences)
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
    together = sum(pair in sentence_of for pair in all_pairs)
    warnings = _column_warnings(triples, about) + _type_warnings(facts, relations, about)
    if _may_miss_by_case(documents, entities, config.linker):
        loose = linked_sentences(config.linker.model_copy(update={"case": "ignore"}))
        formed = _sentence_of_each_pair(loose)
        if (more := sum(pair in formed for pair in all_pairs)) > _WORTH_A_SETTING * together:
            warnings.append(
                "The KB and the text differ in letter case. With `linker.case: ignore` the sample "
                f"has {more:,} positive bags, against {together:,} now."
            )
    if not together:
        cause = why_no_positive_bag(triples, all_pairs, about.keys(), sentences, config)
        warnings.append(
            f"No positive bag in the sample: {cause}. A run stops if the whole corpus has none."
        )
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
            "together": together,
        },
        "warnings": warnings,
    }


def _sentence_of_each_pair(sentences: list[dict[str, Any]]) -> dict[Pair, str]:
    sentence_of: dict[Pair, str] = {}
    for sentence in sentences:
        ids = [mention["entity_id"] for mention in sentence["mentions"]]
        for pair in sentence["pairs"]:
            sentence_of[ids[pair["head"]], ids[pair["tail"]]] = sentence["text"]
    return sentence_of


def _may_miss_by_case(documents: pa.Table, entities: pa.Table, linker: Linker) -> bool:
    """Linking again takes time, and is of no use for an encyclopedia's carefully cased names."""
    has_pages = entities["page"].null_count < len(entities) / 2
    has_raw_text = documents["mentions"].null_count > 0 and len(entities) > 0
    return has_raw_text and not (has_pages or linker.ner or ignores_case(entities, linker))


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
    for name in dict.fromkeys(each.name for each in relations):
        types = ArgumentTypes.of((r.head_types, r.tail_types) for r in relations if r.name == name)
        ends = (entities.get(end, {}).get("types", []) for pair in facts[name] for end in pair)
        roles = types.roles(ends).reshape(-1, 2, 2)
        fit, fit_swapped = (
            int((roles[:, head, 0] & roles[:, 1 - head, 1] > 0).sum()) for head in (0, 1)
        )
        if fit_swapped > fit:
            warnings.append(
                f"{name}: head and tail look swapped. {fit} triples fit its types, "
                f"and {fit_swapped} would the other way round."
            )
    return warnings
