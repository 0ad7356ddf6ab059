"""Records as Arrow batches, in which a reject is a row too."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.readers import format_of
from relpipe.formats.records import Document, Entity, Instance, Marked, Reject, Triple

FATAL = "fatal"  # The rest of the file cannot be read, so the run stops.
BAD = "bad"  # Too many of these stop the run.
EXPECTED = "expected"  # A valid record that relpipe has no use for.

_BATCH_ROWS = 20_000
_BATCH_CHARACTERS = 2 << 20
_STRINGS = pa.list_(pa.string())
_MENTION = pa.struct(
    {
        "entity_id": pa.string(),
        "char_start": pa.int32(),
        "char_end": pa.int32(),
        "type": pa.string(),
    }
)
_TYPES = {
    "line": pa.int64(),
    "aliases": _STRINGS,
    "types": _STRINGS,
    "mentions": pa.list_(_MENTION),
}
_TYPES |= {f"{role}_{end}": pa.int32() for role in ("head", "tail") for end in ("start", "end")}

SCHEMAS: dict[type, pa.Schema] = {
    record: pa.schema(
        (name, _TYPES.get(name, pa.string()))
        for name in ("file", "reason", "severity", *record._fields)
    )
    for record in (Document, Triple, Entity, Instance, Marked)
}
"""`reason` and `severity` are null on a usable record."""


def read_batches(
    files: Iterable[File], record: Any, format_name: str | None = None
) -> Iterator[pa.RecordBatch]:
    schema = SCHEMAS[record]
    rows = chain.from_iterable(_rows(file, record, format_name) for file in files)
    text = schema.get_field_index("text")
    while some := list(islice(rows if text < 0 else _until_full(rows, text), _BATCH_ROWS)):
        yield pa.record_batch(list(zip(*some, strict=True)), schema=schema)


def refuse_unusable(
    key: str, read: int, used: int, bad: int, examples: Sequence[Any], max_reject_share: float
) -> None:
    """Stop if an input is empty or mostly bad. `examples` are rejects: file, line and reason."""
    if read == 0:
        raise UserError(f"{key}: the files hold no records")
    if bad > max_reject_share * read or used == 0:
        first = examples[0]
        raise UserError(
            f"{first['file']} line {first['line']}: {first['reason']}\n"
            f"{key}: {read - used:,} of {read:,} records cannot be used"
            + (f", and max_reject_share is {max_reject_share}" if used else "")
            + ("; set `format` if the files have another one" if bad else "")
        )


def _until_full(rows: Iterator[tuple[Any, ...]], text: int) -> Iterator[tuple[Any, ...]]:
    """The next rows, until their column `text` has enough characters for a batch."""
    characters = 0
    for row in rows:
        yield row
        characters += len(row[text] or "")
        if characters >= _BATCH_CHARACTERS:
            return


def _rows(file: File, record: Any, format_name: str | None) -> Iterator[tuple[Any, ...]]:
    source, blank = file.source, (None,) * (len(record._fields) - 1)
    usable = (source, None, None)
    try:
        chosen = format_of(file, record, format_name)
        for item in chosen.read(file, record):
            if not isinstance(item, Reject):
                yield usable + item
            elif item.is_expected:
                yield (source, item.reason, EXPECTED, item.line, *blank)
            else:
                yield (source, f"{item.reason} (read as {chosen.name})", BAD, item.line, *blank)
    except UserError as error:
        # As a row, the message reaches Spark's driver whole, and the task is not retried.
        yield (source, str(error), FATAL, None, *blank)
