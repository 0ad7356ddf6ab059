"""Wikidata's JSON dump, whole or as lines cut from it."""

import re
from collections.abc import Iterator
from typing import Any

from relpipe.formats import skipped as why
from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.json_objects import read_object_lines, read_objects
from relpipe.formats.records import Entity, Reject, Triple
from relpipe.formats.streams import opening
from relpipe.formats.terms import is_in_language


def read_triples(file: File) -> Iterator[Triple | Reject]:
    skipped = why.Skipped()
    yield from parsed(_items(file), lambda item: _triples(item, skipped))
    yield from skipped.rejects()


def read_entities(file: File) -> Iterator[Entity | Reject]:
    return parsed(_items(file), lambda item: [_entity(item, file.language)])


def _items(file: File) -> Iterator[Fields | Reject]:
    # The dump has an item to a line, so its first lines can be read without the closing bracket.
    is_dump = re.match(r'\[\n\{"[^\n]*(\},?\n|\Z)', opening(file))
    for row in read_object_lines(file) if is_dump else read_objects(file):
        if isinstance(row, Fields) and isinstance(items := row.values.get("entities"), dict):
            yield from (Fields(row.line, item) for item in items.values())  # as the API gives them
        else:
            yield row


def _triples(item: Fields, skipped: why.Skipped) -> Iterator[Triple]:
    head = item.required("id")
    # Older dumps write an empty object as [].
    for relation, claims in (item.values.get("claims") or {}).items():
        if item.values.get("type") == "property":
            for _ in claims:
                skipped.add(item.line, why.PROPERTY)
        else:
            for tail in _best_values(claims, item.line, skipped):
                yield Triple(item.line, head, relation, tail)


def _best_values(claims: list[dict[str, Any]], line: int, skipped: why.Skipped) -> Iterator[str]:
    """The items among the claims of the best rank, as in Wikidata's truthy dump."""
    ranks = [claim.get("rank", "normal") for claim in claims]
    best = "preferred" if "preferred" in ranks else "normal"
    for claim, rank in zip(claims, ranks, strict=True):
        snak = claim["mainsnak"]
        if rank != best:
            skipped.add(line, "it is deprecated, or another statement is preferred")
        elif snak["snaktype"] != "value":
            skipped.add(line, why.UNKNOWN_VALUE)
        elif isinstance(value := snak["datavalue"]["value"], dict) and (
            value.get("entity-type") == "item"
        ):
            yield value.get("id") or f"Q{value['numeric-id']}"
        else:
            skipped.add(line, why.LITERAL)


def _entity(item: Fields, language: str) -> Entity | Reject:
    entity_id = item.required("id")
    if item.values.get("type") == "property":
        return Reject(item.line, f"{entity_id} is a property", is_expected=True)
    labels, aliases, descriptions, links, claims = (
        item.values.get(key) or {}
        for key in ("labels", "aliases", "descriptions", "sitelinks", "claims")
    )
    names = [label["value"] for label in _in_language(labels, language)]
    if not names:
        return Reject(item.line, f"{entity_id} has no label in {language}", is_expected=True)
    names += [alias["value"] for listed in _in_language(aliases, language) for alias in listed]
    name, *others = dict.fromkeys(names)
    return Entity(
        item.line,
        entity_id,
        name,
        others,
        next((each["value"] for each in _in_language(descriptions, language)), None),
        list(_best_values(claims.get("P31", []), item.line, why.Skipped())),
        links.get(f"{language.partition('-')[0]}wiki", {}).get("title"),
    )


def _in_language(by_tag: dict[str, Any], language: str) -> list[Any]:
    """The language's own value first, then that for all languages, then the regional ones."""
    prefixes = (language[:2].lower(), "mul")
    tags = [tag for tag in by_tag if tag.startswith(prefixes) and is_in_language(tag, language)]
    return [by_tag[tag] for tag in sorted(tags, key=lambda t: (t != language.lower(), t != "mul"))]
