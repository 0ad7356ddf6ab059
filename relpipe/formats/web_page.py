"""An HTML file as one document."""

from collections.abc import Iterator

from relpipe.formats.files import File
from relpipe.formats.records import Document
from relpipe.formats.streams import read_text
from relpipe.text.markup import page_prose


def read_documents(file: File) -> Iterator[Document]:
    title, text = page_prose(read_text(file))
    yield Document(1, file.name, title, None, text)
