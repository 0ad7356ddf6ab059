"""Judging a few facts in this process, by the standards that the last `score` left in the lake."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from relpipe.config import Config
from relpipe.lake.history import last_scoring
from relpipe.lake.query import query, records
from relpipe.lake.schemas import table_schema
from relpipe.lake.tables import Lake
from relpipe.metrics.calibration import Calibration
from relpipe.metrics.traits import Fact, Traits


class Finding(NamedTuple):
    """A fact as the model gave it, with one of its sentences."""

    fact: Fact
    score: float
    weight: float
    words: dict[str, str]  # the sentence's own, for each of the two entities


class Standards:
    """Calibration belongs to one model. Until that has scored, a score stands for a probability."""

    def __init__(
        self, lake: Lake, model_id: str, trained: set[tuple[str, str]], config: Config
    ) -> None:
        self.model_id, self.trained, self.settings = model_id, trained, config.score
        metrics, reviews = (
            records(lake, f"SELECT * FROM {table}") if lake.has(table) else []
            for table in ("relation_metrics", "reviews")
        )
        self.traits = Traits.of(metrics)
        scored = last_scoring(lake)
        self.curves = defaultdict[str, Calibration](
            lambda: Calibration(threshold=config.score.precision)
        )
        for row in metrics if scored and scored.model_id == model_id else ():
            self.curves[row["relation"]] = Calibration(*map(row.get, Calibration._fields))  # type: ignore[arg-type]
        self.verdicts = {
            self.traits.canonical((row["head_id"], row["relation"], row["tail_id"])): row["verdict"]
            for row in sorted(reviews, key=lambda row: row["reviewed_at"])
        }
        self.names = dict(query(lake, "SELECT entity_id, name FROM entities").rows)
        triples = query(lake, "SELECT head_id, relation, tail_id FROM triples").rows
        self.known = set(map(self.traits.canonical, triples))
        self.taken = {s for f in self.known if self.verdicts.get(f, True) for s in self._slots(f)}

    def judge(self, findings: Iterable[Finding]) -> list[dict[str, Any]]:
        """Rows with the columns of `facts`, best first."""
        by_fact = defaultdict(list)
        for finding in findings:
            by_fact[self.traits.canonical(finding.fact)].append(finding)
        rows = {fact: self._row(fact, found) for fact, found in by_fact.items()}
        claims = Counter(
            s for fact, row in rows.items() if row["accepted"] for s in self._slots(fact)
        )
        for fact, row in rows.items():
            slots = [] if row["in_kb"] else self._slots(fact)
            if self.taken.intersection(slots):
                row["conflict"] = "kb"
            elif any(claims[slot] > row["accepted"] for slot in slots):
                row["conflict"] = "facts"
        return sorted(rows.values(), key=lambda row: -row["score"])

    def _row(self, fact: Fact, found: list[Finding]) -> dict[str, Any]:
        (head, relation, tail), best = fact, max(found, key=lambda finding: finding.weight)
        score, curve = max(finding.score for finding in found), self.curves[relation]
        passes = score >= curve.threshold and best.weight >= self.settings.min_support
        return dict.fromkeys(table_schema("facts").columns) | {
            "head_id": head,
            "head_name": self.names.get(head) or best.words[head],
            "relation": relation,
            "tail_id": tail,
            "tail_name": self.names.get(tail) or best.words[tail],
            "score": score,
            "in_kb": fact in self.known,
            "seen_in_training": any(finding.fact[0::2] in self.trained for finding in found),
            "n_docs": 1,
            "model_id": self.model_id,
            "probability": round(float(curve.probability(score)), 6),
            "support": best.weight,
            "accepted": self.verdicts.get(fact, passes),
            "verdict": self.verdicts.get(fact),
        }

    def _slots(self, fact: Fact) -> list[tuple[str, str]]:
        """The (head, relation)s with room for one tail that this fact would fill."""
        return [f[:2] for f in self.traits.both_ways(fact) if f[1] in self.traits.single_valued]
