"""The report: one self-contained HTML page."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from relpipe.curation.selection import facts_with_evidence, pieces, require_scored
from relpipe.facts import precisions
from relpipe.facts.traits import Traits
from relpipe.lake import history
from relpipe.lake.query import query, records
from relpipe.lake.tables import Lake
from relpipe.metrics import headline
from relpipe.report import charts
from relpipe.report.funnel import funnel

_TOP_FACTS = """
SELECT * FROM (
  SELECT *, row_number() OVER (PARTITION BY relation, in_kb
                               ORDER BY accepted DESC, probability DESC, head_id, tail_id) AS place
  FROM facts)
ORDER BY in_kb, accepted DESC, place, probability DESC LIMIT {limit}
"""
_RELATIONS = """
SELECT * FROM relation_metrics LEFT JOIN (
  SELECT relation, count(*) AS facts, count(*) FILTER (WHERE accepted) AS accepted,
         count(*) FILTER (WHERE accepted AND NOT in_kb) AS new,
         count(*) FILTER (WHERE accepted AND conflict IS NOT NULL) AS conflicts
  FROM facts GROUP BY relation) USING (relation)
ORDER BY new DESC NULLS LAST, relation
"""
_VALIDATION = """
SELECT score, in_kb FROM facts JOIN (
  SELECT head_id AS one, tail_id AS other FROM bags WHERE split = 'valid'
  UNION SELECT tail_id, head_id FROM bags WHERE split = 'valid')
ON head_id = one AND tail_id = other
WHERE NOT seen_in_training ORDER BY score DESC, head_id, tail_id
"""


def render(lake: Lake, n_facts: int) -> str:
    (_, model_id, settings), relations = require_scored(lake), records(lake, _RELATIONS)
    overall = records(lake, "SELECT * FROM precisions WHERE relation IS NULL ORDER BY facts")
    order = "in_kb, accepted DESC, probability DESC"
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters |= {
        "n": lambda count: f"{count or 0:,}",
        "share": lambda share: "–" if share is None else f"{share:.0%}",
        "pieces": pieces,
    }
    return templates.get_template("report.html").render(
        made_at=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        model_id=model_id,
        precision=settings.precision,
        choices=precisions.choices(overall, settings.precision),
        is_promised=precisions.is_promised(overall),
        corpora=lake.partitions("documents"),
        funnel=funnel(lake),
        relations=relations,
        totals={
            key: sum(row[key] or 0 for row in relations) for key in ("new", "accepted", "conflicts")
        },
        charts=_yield_charts(overall)
        + _validation_charts(lake, relations)
        + _training_charts(history.epochs_of(lake, model_id)),
        size=(charts.WIDTH, charts.HEIGHT),
        facts=list(facts_with_evidence(lake, _TOP_FACTS.format(limit=int(n_facts)), order)),
    )


def _yield_charts(overall: list[dict[str, Any]]) -> list[charts.Chart]:
    known = [row for row in overall if row["expected_precision"] is not None]
    if not known:
        return []
    facts, precision = ([row[name] for row in known] for name in ("facts", "expected_precision"))
    note = "As new facts are accepted from the most to the least probable."
    return [charts.chart("Expected precision", "New facts", note, facts, precision)]


def _validation_charts(lake: Lake, relations: list[dict[str, Any]]) -> list[charts.Chart]:
    _, in_kb = np.array(list(query(lake, _VALIDATION).rows), float).reshape(-1, 2).T
    if not in_kb.any():
        return []
    labelled = "SELECT head_id, unnest(labels), tail_id FROM bags WHERE split = 'valid'"
    n_true = len(set(map(Traits.of(relations).canonical, query(lake, labelled).rows)))
    hits = np.cumsum(in_kb)
    return [
        charts.chart(
            "Agreement with the KB",
            "Recall",
            f"The model's scores against {n_true:,} KB facts on validation pairs. "
            "The KB is incomplete, so this understates the precision.",
            hits / max(n_true, hits[-1]),
            hits / np.arange(1, len(hits) + 1),
            shares=True,
        ),
    ]


def _training_charts(epochs: list[dict[str, Any]]) -> list[charts.Chart]:
    if not epochs:
        return []
    numbers = [epoch["epoch"] for epoch in epochs]
    drawn = [
        charts.chart(
            "Training loss",
            "Epoch",
            "The mean over the epoch's bags.",
            numbers,
            [e["loss"] for e in epochs],
        )
    ]
    name, last = headline(epochs[-1])
    if last is not None:
        quality = [headline(epoch)[1] or 0 for epoch in epochs]
        drawn.append(
            charts.chart(f"Validation {name}", "Epoch", "The best epoch is kept.", numbers, quality)
        )
    return drawn
