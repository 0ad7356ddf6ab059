"""Samples of facts for someone to label without seeing any score."""

from collections.abc import Sequence
from pathlib import Path

from relpipe.curation.selection import pieces
from relpipe.lake.query import records
from relpipe.lake.tables import Lake


def labels_of(
    facts: Sequence[dict], lake: Lake, file: Path, phrases: dict[str, str]
) -> list[bool] | None:
    """Write the facts to `file`, and give the labels from the file beside it if there is one.

    That file ends in `.labels`, and has a line for each fact: its number, then Y if it is right.
    """
    entities = {row["entity_id"]: row for row in records(lake, "SELECT * FROM entities")}

    def entity(entity_id: str) -> str:
        row = entities[entity_id]
        about = "new" if row["is_new"] else (row["description"] or "")[:60]
        return f"<{row['page'] or row['name']} ({about})>"

    lines = []
    for number, fact in enumerate(facts):
        phrase = phrases.get(fact["relation"], f"{{head}} {fact['relation']} {{tail}}")
        claim = phrase.format(head=entity(fact["head_id"]), tail=entity(fact["tail_id"]))
        first = fact["evidence"][0]
        sentence = "".join(f"[{text}]" if role else text for text, role in pieces(first))
        lines.append(
            " ".join(f"{number} | {claim} | article: {first['title']} | {sentence}".split())
        )
    text, answers = "\n".join(lines) + "\n", file.with_suffix(".labels")
    if answers.exists() and file.read_text() != text:
        raise SystemExit(f"{answers} is about other facts; delete it")
    file.write_text(text)
    if not answers.exists():
        return None
    given = dict(line.split() for line in answers.read_text().splitlines())
    return [given[str(number)] == "Y" for number in range(len(facts))]
