"""Why a sample has no positive bag: the first step, from the KB to the text, that finds nothing."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

import pyarrow as pa

from relpipe.config import Config

_WHY_SKIPPED = {
    "too_long": "are longer than bags.max_tokens",
    "too_many_entities": "have more entities than bags.max_entities",
}


def why_no_positive_bag(
    triples: pa.Table,
    facts: list[tuple[str, str]],
    named: Collection[str],
    sentences: list[dict[str, Any]],
    config: Config,
) -> str:
    """`facts` are the heads and tails of the triples to extract, and `named` the entities' ids."""
    assert config.kb
    if not facts and config.kb.relations:
        relations = triples["relation"].unique().to_pylist()
        return f"kb.relations lists none of the triples' relations, such as {_some(relations)}"
    if not facts:
        return "every triple goes from an entity to itself"

    ids_by_sentence = [{m["entity_id"] for m in sentence["mentions"]} for sentence in sentences]
    mentioned = set().union(*ids_by_sentence)
    known = mentioned.union(named)
    if not known:
        return f"ids such as {_some(sorted(facts)[0])} are no names, and kb.entities gives none"
    if not any(head in known and tail in known for head, tail in facts):
        unknown = sorted({end for fact in facts for end in fact} - known)
        source = "kb.entities has" if config.kb.entities else "the mentions have"
        return (
            f"the triples have ids such as {_some(unknown)}, "
            f"but {source} only ids such as {_some(named or sorted(mentioned))}"
        )
    if not any(head in mentioned and tail in mentioned for head, tail in facts):
        unseen = sorted({end for fact in facts for end in fact} & known - mentioned)
        return (
            f"the text names no triple's head and tail, such as {_some(unseen)}; "
            "check their names and aliases, and linker.case"
        )

    tails: dict[str, set[str]] = {}
    for head, tail in facts:
        tails.setdefault(head, set()).add(tail)
    reasons = Counter(
        sentence["skipped"]
        for sentence, ids in zip(sentences, ids_by_sentence, strict=True)
        if any(ids & tails.get(head, set()) for head in ids)
    )
    if not reasons:
        return "no triple's head and tail share a sentence; add text, or raise bags.window"
    reason = _WHY_SKIPPED.get(reasons.most_common(1)[0][0])
    return "the sentences that name a triple's head and tail " + (
        reason or "give them types that kb.relations rules out, or the names overlap"
    )


def _some(ids: Iterable[str]) -> str:
    return " and ".join(islice(ids, 2))
