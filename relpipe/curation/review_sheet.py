"""The facts most worth a reviewer's time, as a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xlsxwriter

from relpipe.curation.files import replacing, text_file, write_csv
from relpipe.curation.selection import Fact, facts_with_evidence, pieces
from relpipe.lake.tables import Lake

# A verdict tells most where a fact conflicts, or lies close to its relation's threshold.
# Relations take turns, so that each one's calibration learns something.
_MOST_TELLING = """
SELECT * FROM (
  SELECT facts.*, row_number() OVER (
    PARTITION BY relation
    ORDER BY abs(score - threshold) - 0.1 * CAST(accepted AS INT)
             - 0.2 * CAST(accepted AND conflict IS NOT NULL AS INT), head_id, tail_id) AS turn
  FROM facts JOIN relation_metrics USING (relation) WHERE NOT in_kb AND verdict IS NULL)
ORDER BY turn, relation LIMIT {limit}
"""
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
_COLOURS = {"head": "#1557b0", "tail": "#b3430a"}
_LONGEST_CELL = 32_000


def facts_to_review(lake: Lake, limit: int) -> list[Fact]:
    return list(facts_with_evidence(lake, _MOST_TELLING.format(limit=int(limit)), "turn"))


def write_sheet(facts: Sequence[Fact], file: Path) -> None:
    if file.suffix.lower() == ".csv":
        with text_file(file, "utf-8-sig") as stream:  # Excel takes no other sign of UTF-8.
            write_csv(stream, list(_WIDTHS), map(_cells, facts))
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
        for column, width in enumerate(_WIDTHS.values()):
            sheet.set_column(column, column, width, plain)
        sheet.write_row(0, 0, _WIDTHS, book.add_format({"bold": True, "bottom": 1}))
        for row, fact in enumerate(facts, 1):
            for column, cell in enumerate(_cells(fact)):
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
                sheet.write_rich_string(row, list(_WIDTHS).index("evidence"), *marked, plain)
        sheet.freeze_panes(1, 4)
        choice = {"validate": "list", "source": ["yes", "no"], "show_error": False}
        sheet.data_validation(1, 0, max(1, len(facts)), 0, choice)


def _cells(fact: Fact) -> list[Any]:
    best, *others = fact["evidence"]
    cells = {
        "head": fact["head_name"],
        "tail": fact["tail_name"],
        "evidence": best["sentence"],
        "probability": round(fact["probability"], 2),
        "accepted": "yes" if fact["accepted"] else "no",
        "verdict": None,
        "document": best["url"] or best["title"] or best["doc_id"],
        "more_evidence": "\n".join(other["sentence"] for other in others),
    }
    return [(fact | cells).get(column) for column in _WIDTHS]
