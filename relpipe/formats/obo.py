"""Ontologies in the OBO flat file format."""

import re
from collections.abc import Iterator

from relpipe.errors import UserError
from relpipe.formats import skipped as why
from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.ids import canonical_id
from relpipe.formats.records import Entity, Reject, Triple
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, Line, read_lines, too_long

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
_UNTIL_COMMENT = re.compile(r"(?:[^\\\s]|\\.|\s(?!!|\{\w+=))*+")  # or a {modifier=...}
_ESCAPES = {"n": " ", "t": " ", "W": " "}
_SYNONYMS = ("synonym", "exact_synonym", "narrow_synonym", "related_synonym", "broad_synonym")

Tag = tuple[int, str, str]
"""A line's number, tag and value."""


def read_triples(file: File) -> Iterator[Triple | Reject]:
    skipped = why.Skipped()
    yield from parsed(_stanzas(file), lambda lines: _triples(_tags(lines, skipped), skipped))
    yield from skipped.rejects()


def read_entities(file: File) -> Iterator[Entity | Reject]:
    skipped = why.Skipped()
    yield from parsed(_stanzas(file), lambda lines: _entity(_tags(lines, skipped), skipped))
    yield from skipped.rejects()


def _stanzas(file: File) -> Iterator[list[Line]]:
    """Each starts with a line such as [Term]. The lines above the first describe the file."""
    stanza: list[Line] = []
    size = 0
    for number, text in read_lines(file):
        text = text.strip()
        if text.startswith("["):
            if stanza:
                yield stanza
            stanza, size = [Line(number, text)], 0
        elif stanza and text and not text.startswith("!"):
            stanza.append(Line(number, text))
            if (size := size + len(text)) > MAX_RECORD_CHARACTERS:
                raise UserError(too_long(file, stanza[0].number))
    if stanza:
        yield stanza


def _tags(stanza: list[Line], skipped: why.Skipped) -> list[Tag]:
    """A term's tags, with its id first. A property or an obsolete term has none."""
    tags = []
    for number, text in stanza[1:]:
        tag, colon, value = text.partition(":")
        if not colon:
            raise ValueError(f"line {number}: expected a tag, a colon and a value")
        tags.append((number, tag.lower(), value.strip()))
    is_term = stanza[0].text.lower().startswith(("[term]", "[instance]"))
    if not is_term or any(tag == "is_obsolete" and _bare(v) == "true" for _, tag, v in tags):
        for number, _, _ in tags:
            skipped.add(number, why.OBSOLETE if is_term else why.PROPERTY)
        return []
    if not any(tag == "id" and _bare(value) for _, tag, value in tags):
        raise ValueError("the term has no id")
    return sorted(tags, key=lambda each: each[1] != "id")


def _triples(tags: list[Tag], skipped: why.Skipped) -> Iterator[Triple]:
    for number, tag, value in tags:
        if tag in ("is_a", "instance_of", "relationship"):
            words = ([] if tag == "relationship" else [tag]) + _bare(value).split()
            if len(words) != 2:
                raise ValueError(f"line {number}: expected a relation and one term's id")
            yield Triple(number, *map(canonical_id, (_bare(tags[0][2]), *words)))
        elif tag in ("intersection_of", "union_of", "disjoint_from", "equivalent_to"):
            skipped.add(number, "it is a logical definition, not a fact")


def _entity(tags: list[Tag], skipped: why.Skipped) -> Iterator[Entity]:
    name, description, aliases, types = None, None, [], []
    for number, tag, value in tags:
        if tag == "name":
            name = _bare(value)
        elif tag == "namespace":
            types.append(_bare(value))
        elif tag == "def" or tag in _SYNONYMS:
            if not (quoted := _QUOTED.match(value)):
                raise ValueError(f"line {number}: expected a text in quotes after {tag}")
            if tag == "def":
                description = _unescaped(quoted[1])
            elif quoted[2] == "BROAD" or tag == "broad_synonym":
                skipped.add(number, why.BROAD_SYNONYM)
            else:
                aliases.append(_unescaped(quoted[1]))
    if tags:
        line, _, term = tags[0]
        yield Entity(line, canonical_id(_bare(term)), name, aliases, description, types)


def _bare(value: str) -> str:
    found = _UNTIL_COMMENT.match(value)
    return _unescaped(found[0] if found else "").strip()


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)
