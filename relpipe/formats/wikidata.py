"""Wikidata's JSON dump."""

from collections.abc import Iterator

from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.json_objects import read_objects
from relpipe.formats.records import Entity, Reject, Triple


def read_triples(file: File) -> Iterator[Triple | Reject]:
    return parsed(read_objects(file), _claims)


def read_entities(file: File) -> Iterator[Entity | Reject]:
    return parsed(read_objects(file), lambda item: [_entity(item, file.language)])


def _claims(item: Fields) -> Iterator[Triple]:
    """Those whose value is an item, unless they are deprecated."""
    # Older dumps write an empty object as [].
    for relation, claims in (item.values.get("claims") or {}).items():
        for claim in claims:
            snak = claim["mainsnak"]
            if claim.get("rank") == "deprecated" or snak["snaktype"] != "value":
                continue
            value = snak["datavalue"]["value"]
            if isinstance(value, dict) and value.get("entity-type") == "item":
                tail = value.get("id") or f"Q{value['numeric-id']}"
                yield Triple(item.line, item.required("id"), relation, tail)


def _entity(item: Fields, language: str) -> Entity | Reject:
    labels, aliases, descriptions, links = (
        item.values.get(key) or {} for key in ("labels", "aliases", "descriptions", "sitelinks")
    )
    label = labels.get(language) or labels.get("mul")  # "mul" stands for every language.
    if not label:
        return Reject(
            item.line, f"{item.required('id')} has no label in {language}", is_expected=True
        )
    return Entity(
        item.line,
        item.required("id"),
        label["value"],
        [alias["value"] for key in (language, "mul") for alias in aliases.get(key, [])],
        descriptions.get(language, {}).get("value"),
        [claim.tail_id for claim in _claims(item) if claim.relation == "P31"],
        links.get(f"{language}wiki", {}).get("title"),
    )
