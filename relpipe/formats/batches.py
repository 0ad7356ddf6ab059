"""Records as Arrow batches, in which a reject is a row too."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from relpipe.errors import UserError
from relpipe.formats.files import File
from relpipe.formats.readers import read_file
from relpipe.formats.records import Document, Entity, Instance, Marked, Reject, Triple

FATAL = "fatal"  # The rest of the file cannot be read, so the run stops.
BAD = "bad"  # Too many of these stop the run.
EXPECTED = "expected"  # Sound input that relpipe has no use for.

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
    text = schema.get_field_index("text")
    waiting: list[tuple[Any, ...]] = []
    characters = 0
    for row in (row for file in files for row in _rows(file, record, format_name)):
        waiting.append(row)
        characters += len(row[text] or "") if text >= 0 else 0
        if len(waiting) == _BATCH_ROWS or characters >= _BATCH_CHARACTERS:
            yield pa.record_batch(list(zip(*waiting, strict=True)), schema=schema)
            waiting, characters = [], 0
    if waiting:
        yield pa.record_batch(list(zip(*waiting, strict=True)), schema=schema)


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
        )


def _rows(file: File, record: Any, format_name: str | None) -> Iterator[tuple[Any, ...]]:
    source, blank = file.source, (None,) * (len(record._fields) - 1)
    try:
        for item in read_file(file, record, format_name):
            if isinstance(item, Reject):
                yield (
                    source,
                    item.reason,
                    EXPECTED if item.is_expected else BAD,
                    item.line,
                    *blank,
                )
            else:
                yield (source, None, None, *item)
    except UserError as error:
        # As a row, the message reaches Spark's driver whole, and the task is not retried.
        yield (source, str(error), FATAL, None, *blank)
