"""Choose the facts that are most useful to review, and write them as a spreadsheet."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from relpipe.curation.files import replacing, text_file, write_csv
from relpipe.curation.selection import Fact, facts_with_evidence, pieces
from relpipe.lake.query import literal
from relpipe.lake.tables import Lake

# A verdict is most informative for a fact that has a conflict or lies near the threshold. Relations
# take turns, so that each relation's calibration gets some verdicts.
_MOST_TELLING = """
SELECT * FROM (
  SELECT facts.*, row_number() OVER (
    PARTITION BY relation
    ORDER BY abs(probability - threshold) - 0.1 * CAST(accepted AS INT)
             - 0.2 * CAST(accepted AND conflict IS NOT NULL AS INT), head_id, tail_id) AS turn
  FROM ({chosen}) facts JOIN relation_metrics USING (relation))
ORDER BY turn, relation LIMIT {limit}
"""
_AT_RANDOM = "SELECT *, random() AS turn FROM ({chosen}) WHERE accepted ORDER BY turn LIMIT {limit}"
_IN_CORPUS = """ AND EXISTS (SELECT 1 FROM evidence e WHERE e.corpus = {}
  AND e.head_id = f.head_id AND e.relation = f.relation AND e.tail_id = f.tail_id)"""
_WIDTHS = {
    "verdict": 9,
    "head": 24,
    "relation": 18,
    "tail": 24,
    "evidence": 70,
    "note": 24,
    "probability": 11,
    "accepted": 10,
    "conflict": 9,
    "document": 24,
    "more_evidence": 70,
    "head_id": 14,
    "tail_id": 14,
}
# An auditor judges only the first sentence, and does not see relpipe's own assessment.
_AUDIT_WIDTHS = {
    name: width
    for name, width in _WIDTHS.items()
    if name not in ("probability", "accepted", "conflict", "more_evidence")
} | {"audit": 9}
_COLOURS = {"head": "#1557b0", "tail": "#b3430a"}
_LONGEST_CELL = 32_000


def facts_to_review(
    lake: Lake, limit: int, relation: str | None, corpus: str | None, is_audit: bool
) -> list[Fact]:
    """Return unreviewed facts that the KB lacks. An audit samples the accepted ones at random."""
    chosen = "SELECT * FROM facts f WHERE NOT in_kb AND verdict IS NULL"
    chosen += f" AND relation = {literal(relation)}" if relation else ""
    chosen += _IN_CORPUS.format(literal(corpus)) if corpus else ""
    statement = _AT_RANDOM if is_audit else _MOST_TELLING
    statement = statement.format(chosen=chosen, limit=int(limit))
    return list(facts_with_evidence(lake, statement, "turn"))


def write_sheet(facts: Sequence[Fact], file: Path, is_audit: bool = False) -> None:
    widths = _AUDIT_WIDTHS if is_audit else _WIDTHS
    if file.suffix.lower() == ".csv":
        with text_file(file, "utf-8-sig") as stream:  # Excel needs a BOM to detect UTF-8.
            write_csv(stream, list(widths), (_cells(fact, widths) for fact in facts))
        return
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with (
        replacing(file) as partial,
        partial.open("wb") as binary,
        xlsxwriter.Workbook(binary, options) as book,
    ):
        sheet, plain = (
            book.add_worksheet("Review"),
            book.add_format({"text_wrap": True, "valign": "top"}),
        )
        marks = {role: book.add_format({"bold": True, "color": c}) for role, c in _COLOURS.items()}
        for column, width in enumerate(widths.values()):
            sheet.set_column(column, column, width, plain)
        sheet.write_row(0, 0, widths, book.add_format({"bold": True, "bottom": 1}))
        for row, fact in enumerate(facts, 1):
            for column, cell in enumerate(_cells(fact, widths)):
                if isinstance(cell, str) and cell:
                    sheet.write_string(row, column, cell[:_LONGEST_CELL])
                elif isinstance(cell, float):
                    sheet.write_number(row, column, cell)
            marked = [
                part
                for text, role in pieces(fact["evidence"][0])
                for part in ([marks[role], text] if role else [text])
            ]
            if len(marked) > 2 and len(fact["evidence"][0]["sentence"]) < _LONGEST_CELL:
                sheet.write_rich_string(row, list(widths).index("evidence"), *marked, plain)
        sheet.freeze_panes(1, 4)
        choice = {"validate": "list", "source": ["yes", "no"], "show_error": False}
        sheet.data_validation(1, 0, max(1, len(facts)), 0, choice)


def _cells(fact: Fact, columns: Iterable[str]) -> list[Any]:
    best, *others = fact["evidence"]
    cells = {
        "head": fact["head_name"],
        "tail": fact["tail_name"],
        "evidence": best["sentence"],
        "probability": round(fact["probability"], 2),
        "accepted": "yes" if fact["accepted"] else "no",
        "verdict": None,
        "audit": "random",
        "document": best["url"] or best["title"] or best["doc_id"],
        "more_evidence": "\n".join(other["sentence"] for other in others),
    }
    return [(fact | cells).get(column) for column in columns]
