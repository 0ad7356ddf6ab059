"""Look up an entity in the lake: by name, in sentences, and where its name failed to link."""

import re
from typing import Any, NamedTuple

from relpipe.lake.query import literal, records
from relpipe.lake.tables import Lake
from relpipe.text.name_index import open_index
from relpipe.text.tracing import refusal

Row = dict[str, Any]
_MOST_NAMESAKES, _MOST_SPELLINGS, _MOST_SENTENCES = 5, 50, 1000
_ALIASED = """entity_id IN (
  SELECT entity_id FROM (SELECT entity_id, unnest(aliases) AS alias FROM entities)
  WHERE lower(alias) = {})"""
_NAMING_ALL = """
SELECT corpus, doc_id, text, mentions, pairs, skipped FROM sentences WHERE sentence_id IN (
  SELECT sentence_id FROM (SELECT sentence_id, unnest(mentions) AS m FROM sentences)
  WHERE m['entity_id'] IN ({ids}) GROUP BY 1 HAVING count(DISTINCT m['entity_id']) = {n})
ORDER BY skipped NULLS FIRST, sentence_id LIMIT {limit}
"""


class Unlinked(NamedTuple):
    sentence: Row
    words: str
    cause: str


def entities_called(lake: Lake, given: str) -> list[Row]:
    """Return the entities with this id, or else this name, or else this alias, ignoring case."""
    folded = literal(given.lower())
    by_name = f"lower(name) = {folded} OR lower(page) = {folded}"
    for condition in (f"entity_id = {literal(given)}", by_name, _ALIASED.format(folded)):
        chosen = f"FROM entities WHERE {condition} ORDER BY 1 LIMIT {_MOST_NAMESAKES}"
        if found := records(lake, f"SELECT entity_id, name, aliases {chosen}"):
            return found
    # Input mentions can have ids that the KB lacks.
    is_mentioned = sentences_with(lake, given, limit=1)
    return [{"entity_id": given, "name": given, "aliases": []}] if is_mentioned else []


def sentences_with(lake: Lake, *ids: str, limit: int = _MOST_SENTENCES) -> list[Row]:
    """Return the sentences that mention all of `ids`, with those that were not skipped first."""
    listed = ", ".join(map(literal, ids))
    return records(lake, _NAMING_ALL.format(ids=listed, n=len(ids), limit=limit))


def unlinked(lake: Lake, entity: Row, beside: Row | None = None) -> Unlinked | None:
    """Find a sentence that has a name of `entity` but no link to it, and also names `beside`."""
    patterns = [_pattern(each) for each in (entity, beside) if each]
    holds = " AND ".join(_holds_a_name(each) for each in (entity, beside) if each)
    chosen = f"FROM sentences WHERE span = 1 AND {holds} LIMIT {_MOST_SENTENCES}"
    for row in records(lake, f"SELECT corpus, doc_id, position, text, mentions {chosen}"):
        name, *others = (pattern.search(row["text"]) for pattern in patterns)
        is_linked = any(m["entity_id"] == entity["entity_id"] for m in row["mentions"])
        if name and all(others) and not is_linked:
            return Unlinked(row, name[0], _cause(lake, row, name, entity["entity_id"]))
    return None


def _cause(lake: Lake, row: Row, name: re.Match[str], entity_id: str) -> str:
    """Return why the name did not link, by rerunning the linker on the stored sentences."""
    where = f"corpus = {literal(row['corpus'])} AND doc_id = {literal(row['doc_id'])}"
    (document,) = records(lake, f"SELECT title FROM documents WHERE {where}")
    chosen = f"FROM sentences WHERE span = 1 AND {where} ORDER BY position"
    stored = records(lake, f"SELECT position, text {chosen}")
    shift = sum(len(each["text"]) + 1 for each in stored if each["position"] < row["position"])
    text = "\n".join(each["text"] for each in stored)
    index = open_index(str(lake.name_index()))
    start, end = (shift + at for at in name.span())
    cause = refusal(text, document["title"], start, end, entity_id, index)
    return cause or "the document came with its own mentions, or its other sentences ruled it out"


def _spellings(entity: Row) -> list[str]:
    """Return the entity's names, longest first, without short aliases that would match anywhere."""
    names = {entity["name"], *(alias for alias in entity["aliases"] or () if len(alias) > 3)}
    return sorted(names, key=lambda name: (-len(name), name))[:_MOST_SPELLINGS]


def _holds_a_name(entity: Row) -> str:
    tests = (f"strpos(text, {literal(name)}) > 0" for name in _spellings(entity))
    return f"({' OR '.join(tests)})"


def _pattern(entity: Row) -> re.Pattern[str]:
    names = "|".join(map(re.escape, _spellings(entity)))
    return re.compile(rf"(?<![A-Za-z])(?:{names})(?![A-Za-z])")
