"""PubTator: abstracts with their mentions and relations, which serve as a corpus and as a KB."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.records import Document, Entity, Mention, Reject, Triple, listed_ids
from relpipe.formats.streams import Line, read_blocks

_PASSAGE = re.compile(r"([^\t|]+)\|([ta])\|(.*)")


class Abstract(NamedTuple):
    document: Document
    entities: list[Entity]
    triples: list[Triple]


def read_documents(file: File) -> Iterator[Document | Reject]:
    return parsed(_abstracts(file), lambda lines: [_parse(lines).document])


def read_entities(file: File) -> Iterator[Entity | Reject]:
    """A record per mention. The commonest spelling becomes the entity's name."""
    return parsed(_abstracts(file), lambda lines: _parse(lines).entities)


def read_triples(file: File) -> Iterator[Triple | Reject]:
    return parsed(_abstracts(file), lambda lines: _parse(lines).triples)


def _abstracts(file: File) -> Iterator[list[Line] | Reject]:
    """Some files have no empty line between abstracts."""
    for block in read_blocks(file):
        if isinstance(block, Reject):
            yield block
        else:
            yield from (
                list(lines)
                for _, lines in groupby(block, lambda line: re.split(r"[\t|]", line.text)[0])
            )


def _parse(lines: list[Line]) -> Abstract:
    passages = [match for line in lines if (match := _PASSAGE.fullmatch(line.text))]
    if not passages:
        raise ValueError("expected a title line, ID|t|TITLE")
    # Offsets count one character between the title and the abstract.
    text = "\n".join(passage[3] for passage in passages)
    mentions, entities, triples = [], [], []
    for number, row in lines[len(passages) :]:
        match row.rstrip().split("\t"):
            case [_, start, end, surface, kind, *rest] if start.isdigit() and end.isdigit():
                ids, found = listed_ids(rest[0] if rest else ""), text[int(start) : int(end)]
                if not found.strip() or re.sub(r"\W", "", found) != re.sub(r"\W", "", surface):
                    raise ValueError(
                        f"line {number}: the text at {start} to {end} is not {surface}"
                    )
                mentions += [Mention(each, int(start), int(end), kind) for each in ids]
                # A composite mention names each of its concepts in a further column.
                names = [surface] if len(ids) == 1 else "".join(rest[1:2]).split("|")
                if len(names) == len(ids):
                    entities += [
                        Entity(number, *pair, types=[kind]) for pair in zip(ids, names, strict=True)
                    ]
            case [_, relation, head, tail, *_]:
                triples += [
                    Triple(number, h, relation, t)
                    for h in listed_ids(head)
                    for t in listed_ids(tail)
                ]
            case _:
                raise ValueError(f"line {number}: neither a mention nor a relation")
    is_linked = len(lines) > len(passages)
    document = Document(
        lines[0].number, passages[0][1], passages[0][3], None, text, mentions if is_linked else None
    )
    return Abstract(document, entities, triples)
