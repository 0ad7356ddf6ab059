"""Entities for a KB that has only triples, whose heads and tails are names."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

import pyarrow as pa

from relpipe.formats.batches import SCHEMAS
from relpipe.formats.records import Entity

_OPAQUE = re.compile(r"(?!.* )(.*[:_#/-])?[A-Za-z]{0,4}\d[\d.]*|/[mg]/\w+|[\da-f-]{16,}|.*\|.*")


def entities_named_by(ids: Iterable[str]) -> pa.Table:
    """A record for each id, unless most ids are codes such as Q42, which name nothing."""
    distinct = sorted(set(ids))
    if 2 * sum(bool(_OPAQUE.fullmatch(each[-200:])) for each in distinct) > len(distinct):
        distinct = []
    rows = [{"entity_id": each, "name": _name(each) or None} for each in distinct]
    return pa.Table.from_pylist(rows, SCHEMAS[Entity])


def _name(entity_id: str) -> str:
    """`New_York`, `<New_York>` and an IRI that ends so all name New York."""
    if "://" in entity_id:
        entity_id = unquote(re.split("[/#]", entity_id)[-1])
    return entity_id.strip("<>").replace("_", " ").strip()
