"""Word vectors in the text form of GloVe, word2vec and fastText."""

from collections.abc import Iterator

import numpy as np

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.streams import read_lines


def read_vectors(file: File) -> Iterator[tuple[str, np.ndarray]]:
    dim = 0
    for line in read_lines(file):
        # Not str.split(): some words hold a no-break space.
        fields = line.text.replace("\t", " ").strip(" ").split(" ")
        is_count_header = not dim and len(fields) == 2 and all(map(str.isdigit, fields))
        if is_count_header or fields == [""]:
            continue
        dim = dim or len(fields) - 1
        try:
            vector = np.array(fields[-dim:], np.float32)
            if not 0 < dim < len(fields) or not np.isfinite(vector).all():
                raise ValueError
            if len(fields) > dim + 1 and _is_number(fields[-dim - 1]):
                raise ValueError
        except ValueError:
            expected = f"expected a word and {dim or 'its'} numbers"
            raise UserError(f"{file.uri} line {line.number}: {expected}") from None
        yield " ".join(fields[:-dim]), vector
    if not dim:
        raise UserError(f"{file.uri}: holds no vectors")


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdigit()
