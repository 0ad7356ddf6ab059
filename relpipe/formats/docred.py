"""DocRED: documents with their mentions and relations, which serve as a corpus and as a KB.

It has no entity ids, so they are made of the document's title and the entity's index: `Title#3`.
"""

from collections.abc import Iterator
from itertools import accumulate

from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.json_objects import read_objects
from relpipe.formats.records import Document, Entity, Mention, Reject, Triple
from relpipe.formats.tokenised import Tokenised


def read_documents(file: File) -> Iterator[Document | Reject]:
    return parsed(read_objects(file), _document)


def read_entities(file: File) -> Iterator[Entity | Reject]:
    return parsed(read_objects(file), _entities)


def read_triples(file: File) -> Iterator[Triple | Reject]:
    return parsed(read_objects(file), _triples)


def _entity_id(fields: Fields, index: int) -> str:
    return f"{fields.required('title')}#{index}"


def _document(fields: Fields) -> Iterator[Document]:
    sentences = [Tokenised(tokens) for tokens in fields.values["sents"]]
    starts = [0, *accumulate(len(sentence.text) + 1 for sentence in sentences[:-1])]
    mentions = []
    for index, entity in enumerate(fields.values["vertexSet"]):
        for given in entity:
            start, end = sentences[given["sent_id"]].span(*given["pos"])
            shift = starts[given["sent_id"]]
            mentions.append(
                Mention(_entity_id(fields, index), start + shift, end + shift, given.get("type"))
            )
    title, text = fields.required("title"), "\n".join(sentence.text for sentence in sentences)
    yield Document(fields.line, title, title, None, text, mentions)


def _entities(fields: Fields) -> Iterator[Entity]:
    for index, mentions in enumerate(fields.values["vertexSet"]):
        name, *aliases = (Fields(0, mention).required("name") for mention in mentions)
        types = Fields(0, mentions[0]).listed("type")
        yield Entity(fields.line, _entity_id(fields, index), name, aliases, types=types)


def _triples(fields: Fields) -> Iterator[Triple]:
    for given in fields.values.get("labels", []):
        head, tail = (_entity_id(fields, given[role]) for role in "ht")
        yield Triple(fields.line, head, Fields(0, given).required("r"), tail)
