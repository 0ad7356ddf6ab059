"""PubTator: abstracts with their mentions and relations, which serve as a corpus and as a KB."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.ids import listed_ids
from relpipe.formats.records import Document, Entity, Mention, Reject, Triple
from relpipe.formats.streams import Line, opening, read_blocks, read_lines

_PASSAGE = re.compile(r"([^\t|]+)\|([ta])\|(.*)")
_TYPE_PREFIX = re.compile(r"^(Chemical|Disease|Gene|Species|CellLine|SNP|Variant|\w*Mutation)\|")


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
    """From abstracts, or from a file that has only their relation lines."""
    if re.search(r"(?m)^[^\t|]+\|t\|", opening(file)):
        return parsed(_abstracts(file), lambda lines: _parse(lines).triples)
    return parsed((line for line in read_lines(file) if line.text.strip()), _relation_line)


def _abstracts(file: File) -> Iterator[list[Line]]:
    """Some files have no empty line between abstracts."""
    for block in read_blocks(file):
        for _, lines in groupby(block, lambda line: line.text.partition("\t")[0].partition("|")[0]):
            yield list(lines)


def _relation_line(line: Line) -> list[Triple]:
    cells = line.text.rstrip().split("\t")
    if len(cells) < 4:
        raise ValueError(f"expected 4 columns (PubMed id, relation, two ids), found {len(cells)}")
    return _triples(line.number, cells[2], cells[1], cells[3])


def _triples(line: int, head: str, relation: str, tail: str) -> list[Triple]:
    """PubTator 3 puts the type before each id, as in Chemical|MESH:D000001."""
    heads, tails = (listed_ids(_TYPE_PREFIX.sub("", ids)) for ids in (head, tail))
    return [Triple(line, h, relation, t) for h in heads for t in tails]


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
                triples += _triples(number, head, relation, tail)
            case _:
                raise ValueError(f"line {number}: neither a mention nor a relation")
    is_linked = len(lines) > len(passages)
    document = Document(
        lines[0].number, passages[0][1], passages[0][3], None, text, mentions if is_linked else None
    )
    return Abstract(document, entities, triples)
