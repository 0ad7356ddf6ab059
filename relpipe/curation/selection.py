"""Streaming chosen facts out of the lake, each with its evidence."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from relpipe.errors import UserError
from relpipe.lake.query import query
from relpipe.lake.schemas import SPANS, table_schema
from relpipe.lake.state import Scoring
from relpipe.lake.tables import Lake

Fact = dict[str, Any]
"""The columns of `facts`, and `evidence`: its sentences, best first."""

_OF_EVIDENCE = ("corpus", "doc_id", "sentence", *SPANS, "weight", "stated")
_OF_DOCUMENT = ("title", "url")


def require_scored(lake: Lake) -> Scoring:
    scored = lake.state.scoring
    if not (scored and lake.files("relation_metrics")):
        raise UserError(f"{lake.root} has no calibrated facts yet; run `relpipe score` first")
    return scored


def require_among(option: str, given: str | None, lake: Lake, listing: str) -> None:
    known = sorted(name for (name,) in query(lake, listing).rows) if given else []
    if given and given not in known:
        raise UserError(
            f"{option} {given}: the lake has none of that name; use {', '.join(known[:30])}"
        )


def facts_with_evidence(lake: Lake, chosen: str, order: str = "probability DESC") -> Iterator[Fact]:
    """`chosen` is a query for rows of `facts`, and `order` may use any column that it gives."""
    own, cited = table_schema("facts").columns, (*_OF_EVIDENCE, *_OF_DOCUMENT)
    columns = (
        [f"f.{c}" for c in own]
        + [f"e.{c}" for c in _OF_EVIDENCE]
        + [f"d.{c}" for c in _OF_DOCUMENT]
    )
    _, rows = query(
        lake,
        f"""SELECT {", ".join(columns)} FROM ({chosen}) f
            JOIN evidence e USING (head_id, relation, tail_id)
            LEFT JOIN documents d ON d.corpus = e.corpus AND d.doc_id = e.doc_id
            ORDER BY {order}, f.head_id, f.relation, f.tail_id, e.rank""",
    )
    for fact, group in groupby(rows, lambda row: row[: len(own)]):
        evidence = [dict(zip(cited, row[len(own) :], strict=True)) for row in group]
        yield dict(zip(own, fact, strict=True)) | {"evidence": evidence}


def pieces(evidence: dict[str, Any]) -> list[tuple[str, str | None]]:
    """A sentence cut at its two entities, and each piece's role: head, tail or None."""
    text = evidence["sentence"]
    spans = {
        role: (evidence[f"{role}_start"], evidence[f"{role}_end"]) for role in ("head", "tail")
    }
    cuts = sorted({0, len(text), *spans["head"], *spans["tail"]})
    return [
        (text[a:b], next((role for role, (start, end) in spans.items() if start <= a < end), None))
        for a, b in pairwise(cuts)
    ]
