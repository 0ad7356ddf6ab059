"""CoNLL-U treebanks as text. `# newdoc` starts a document."""

from collections.abc import Iterator

import conllu
from conllu.exceptions import ParseException

from relpipe.errors import UserError
from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.records import Document, Reject
from relpipe.formats.streams import MAX_RECORD_CHARACTERS, Line, read_blocks, too_long


def read_documents(file: File) -> Iterator[Document | Reject]:
    """In a file with no `# newdoc`, each sentence is a document."""
    first: Document | None = None
    sentences: list[str] = []
    size, has_documents = 0, False
    for found in parsed(read_blocks(file), lambda lines: _sentence(lines, file)):
        if isinstance(found, Reject):
            yield found
            continue
        opens, sentence = found
        has_documents |= opens
        if opens or not has_documents:
            if first:
                yield first._replace(text="\n".join(sentences))
            first, sentences, size = sentence, [], 0
        sentences.append(sentence.text)
        size += len(sentence.text)
        if size > MAX_RECORD_CHARACTERS:
            raise UserError(too_long(file, sentence.line))
    if first:
        yield first._replace(text="\n".join(sentences))


def _sentence(lines: list[Line], file: File) -> Iterator[tuple[bool, Document]]:
    try:
        (tokens,) = conllu.parse("\n".join(line.text for line in lines))
    except ParseException as error:
        raise ValueError(f"not CoNLL-U: {error}") from None
    about, line = tokens.metadata, lines[0].number
    opens = "newdoc id" in about or "newdoc" in about
    doc_id = about.get("newdoc id") or f"{file.name}:{line}"
    yield opens, Document(line, doc_id, None, None, about.get("text") or _spelt_out(tokens))


def _spelt_out(tokens: conllu.TokenList) -> str:
    text, covered = "", 0
    for token in tokens:
        # 3-4 is one word that is analysed as two, and 5.1 is a word that is left out.
        first, kind, last = (
            token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
        )
        if kind == "-" and first > covered:
            text += token["form"] + (
                "" if (token.get("misc") or {}).get("SpaceAfter") == "No" else " "
            )
            covered = last
    return text.rstrip()
