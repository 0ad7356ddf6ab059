"""brat's standoff files: NAME.ann marks the entities and relations in NAME.txt."""

import re
from collections.abc import Iterator

from relpipe.formats.annotated import Link, Marking, instances
from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.records import Instance, Reject
from relpipe.formats.streams import read_lines, read_text

_ENTITY = re.compile(r"(T\S+)\t\S+ (\d+) ((?:\d+;\d+ )*)(\d+)\t(.*)")
_RELATION = re.compile(r"R\S+\t(\S+) \w+:(\S+) \w+:(\S+)\s*")


def text_uri(file: File) -> str:
    return re.sub(r"(?i)\.ann(?=(\.(gz|bz2|xz|zst))?$)", ".txt", file.uri)


def read_instances(file: File) -> Iterator[Instance | Reject]:
    entities, links = {}, []
    for number, text in read_lines(file):
        if entity := _ENTITY.fullmatch(text):
            # An entity in several pieces is taken with the words between them.
            name = None if entity[3] else entity[5]
            entities[entity[1]] = Marking(int(entity[2]), int(entity[4]), name)
        elif relation := _RELATION.fullmatch(text):
            if relation[2].startswith("E") or relation[3].startswith("E"):
                yield Reject(number, "a relation between events", is_expected=True)
            else:
                links.append(Link(number, relation[2], relation[3], relation[1]))
        elif text.startswith("*\t"):  # entities that are all equivalent
            kind, *members = text.split()[1:] or [""]
            links += [Link(number, members[0], other, kind) for other in members[1:]]
        elif text.startswith("E"):
            yield Reject(number, "an event", is_expected=True)
        elif text.strip() and not text.startswith(("A", "M", "N", "#")):  # attributes and notes
            yield Reject(number, "expected an entity (T1) or a relation (R1), with tabs")
    document = read_text(file._replace(uri=text_uri(file)))
    yield from parsed([(1,)], lambda _: instances(1, file.name, document, entities, links))
