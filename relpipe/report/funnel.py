"""The report's funnel: counts from documents to accepted facts, with the reason for each drop."""

from collections import Counter
from typing import Any, NamedTuple

from relpipe.facts.reading import REFUSED
from relpipe.lake.query import query
from relpipe.lake.tables import Lake

_SKIPPED = {
    "one_entity": "name only one entity",
    "too_many_entities": "name too many entities",
    "too_long": "are too long",
    "no_pair": "have no pair of the right types",
    "duplicate": "are copies",
    "labelled": "are already labelled",
}
_REJECTED = """
SELECT 'rejected: ' || regexp_replace(reason, '^repeats the id .*', 'repeats an id'), count(*)
FROM rejects WHERE input != 'kb' GROUP BY 1
"""
_PAIRS = """
SELECT count(*) FROM (
  SELECT DISTINCT mentions[pair['head'] + 1]['entity_id'] AS head,
                  mentions[pair['tail'] + 1]['entity_id'] AS tail
  FROM (SELECT mentions, unnest(pairs) AS pair FROM sentences WHERE skipped IS NULL))
"""
_OUTCOMES = """
SELECT CASE WHEN in_kb THEN 'are already in the KB' WHEN accepted THEN ''
            WHEN NOT verdict THEN 'were refused by a reviewer'
            WHEN checked < {refused} THEN 'were refused by the checker'
            ELSE 'are not likely enough' END AS outcome, count(*)
FROM facts GROUP BY 1
"""
_MOST_REASONS = 4


class Stage(NamedTuple):
    unit: str
    kept_as: str
    kept: int
    drops: list[tuple[str, int]]

    @property
    def total(self) -> int:
        return self.kept + sum(n for _, n in self.drops)


def funnel(lake: Lake) -> list[Stage]:
    def one(sql: str) -> Any:
        return next(query(lake, sql).rows)

    def counted(sql: str) -> Counter[Any]:
        return Counter(dict(query(lake, sql).rows))

    documents, read = one("SELECT count(*), coalesce(sum(n_sentences), 0) FROM documents")
    rejected = counted(_REJECTED)
    skipped = counted(
        "SELECT coalesce(skipped, ''), count(*) FROM sentences WHERE span = 1 GROUP BY 1"
    )
    unlinked, used = read - skipped.total(), skipped.pop("", 0)
    reasons = Counter(
        {_SKIPPED[key]: n for key, n in skipped.items()} | {"name no entity": unlinked}
    )
    (pairs,) = one(_PAIRS)
    (fruitful,) = one(
        "SELECT count(*) FROM (SELECT DISTINCT head_id, tail_id FROM candidates WHERE weight > 0)"
    )
    outcomes = counted(_OUTCOMES.format(refused=REFUSED))
    return [
        Stage("documents", "used", documents, _largest(rejected)),
        Stage("sentences", "have an entity pair", used, _largest(reasons, 8)),
        Stage(
            "ordered pairs",
            "give a candidate fact",
            fruitful,
            [("stop at the gate or score too low", pairs - fruitful)],
        ),
        Stage("facts", "new and accepted", outcomes.pop("", 0), _largest(outcomes)),
    ]


def _largest(drops: Counter[str], limit: int = _MOST_REASONS) -> list[tuple[str, int]]:
    ranked = (+drops).most_common()
    rest = sum(n for _, n in ranked[limit:])
    return ranked[:limit] + ([("for other reasons", rest)] if rest else [])
