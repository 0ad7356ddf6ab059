"""Updating the tables that analysts read from `candidates`, the KB and the reviews."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.checker.choosing import Checker, given_phrases, phrases_for
from relpipe.config import Config
from relpipe.facts.argument_types import ROLES, Allowed
from relpipe.facts.measuring import Measurement
from relpipe.facts.standards import Standards
from relpipe.kb.canonical import canonical, traits_of
from relpipe.kb.echoes import independent_triples
from relpipe.kb.new_entities import with_current_ids
from relpipe.lake import registry
from relpipe.lake.query import all_rows
from relpipe.lake.schemas import FACT, PAIR
from relpipe.lake.spark_tables import SparkTables, conformed, read_parquet
from relpipe.models.model import Card
from relpipe.scoring import facts as steps
from relpipe.scoring import judging, type_filter
from relpipe.scoring.checking import Reading
from relpipe.scoring.roles import with_role_fit
from relpipe.scoring.thresholds import accept_anew, set_threshold

_INPUTS = ("candidates", "sentences", "entities", "triples", "relations", "bags", "reviews")


def update_facts(tables: SparkTables, model_id: str, config: Config) -> None:
    settings = config.score.model_dump(exclude={"corpora", "precision"})
    inputs = {
        "settings": [model_id, settings, config.relations, config.checker],
        "precision": config.score.precision,
    }
    changed = tables.compare("facts", tables.signatures(*_INPUTS) | inputs).changed
    tables.run.counts["changes"] = {}
    if changed - {"precision"}:
        judge = _Judge(tables, model_id, config)
        with tables.timed("Checker" if judge.checker else "Gathering evidence"):
            evidence = judge.evidence()
        with tables.timed("Writing facts"):
            _commit_in_order(
                tables,
                judge.facts(evidence),
                evidence.filter("is_listed").withColumnRenamed("checked", "stated"),
            )
    elif changed:
        with tables.run.step("Accepting facts"):
            accept_anew(tables, config.score)


class _Judge:
    """The two steps from candidates to facts, and the relations' traits that both need."""

    def __init__(self, tables: SparkTables, model_id: str, config: Config) -> None:
        self.tables, self.config, self.settings = tables, config, config.score
        self.card = card = Card.load(registry.model_folder(tables.lake, model_id))
        self.traits = traits = traits_of(independent_triples(tables), config.relations)
        self.verdicts = judging.verdicts_of(tables.read("reviews"), traits)
        self.relations = traits.listed(card.fact_relations.values())
        self.checker = Checker.of(config, card.checker, tables.lake.store)
        known = card.phrases | given_phrases(config, all_rows(tables.lake, "relations"))
        self.phrases = phrases_for(self.relations, known) if self.checker else {}
        self.types: Allowed = {}
        self.kinds: Allowed = {}

    def evidence(self) -> DataFrame:
        """Return each finding's best sentences. `is_listed` marks those that go into `facts`."""
        tables, traits, settings = self.tables, self.traits, self.settings
        file = tables.lake.store.uri(f"models/{self.card.model_id}/{registry.TRAINED_PAIRS_FILE}")
        trained = read_parquet(tables.spark, [file], "head_id string, tail_id string")
        rows = steps.flagged(tables.read("candidates"), trained, PAIR, "seen_in_training")
        rows = judging.with_kb(canonical(rows, traits), tables.read("triples"), traits)
        rows = rows.join(self.verdicts.select(*FACT, "verdict"), FACT, "left")
        rows = tables.keep(type_filter.with_entities(rows, tables.read("entities")))

        declared = all_rows(tables.lake, "relations")
        self.types = type_filter.types_of(rows, declared, traits)
        if tables.count("sightings"):
            self.kinds = type_filter.kinds_of(rows, declared, traits)
        is_confirmed = F.expr("verdict IS TRUE")
        fits = type_filter.fits(self.types, self.kinds)
        rows = rows.filter(is_confirmed | ((rows.weight > 0) & fits))
        rows = steps.place_sentences(rows).drop("head_types", "tail_types")
        rows = rows.withColumn("is_listed", is_confirmed | (rows.score >= settings.min_score))
        if self.checker:
            reading = Reading(tables, self.checker, self.card.model_id, self.phrases)
            rows = reading.checked(tables.keep(rows), self._with_distance)
            tables.run.counts["checker"] = reading.counts
        else:
            rows = rows.withColumns(judging.blank("checked"))
        return tables.keep(steps.rank_evidence(rows, settings.evidence_per_fact))

    def facts(self, evidence: DataFrame) -> DataFrame:
        tables, traits, settings = self.tables, self.traits, self.settings
        facts = evidence.filter("rank = 1").withColumnRenamed("weight", "support")
        facts = tables.keep(with_role_fit(judging.with_heaviest(facts)))
        measured = self._measured(facts)
        facts = steps.name_entities(facts.filter("is_listed"))
        documents = steps.count_documents(
            tables.read("candidates"), tables.read("sentences"), traits
        )
        refuted = self.verdicts.filter("NOT verdict")
        known = canonical(tables.read("triples"), traits).join(refuted, FACT, "anti")
        facts = judging.mark_conflicts(facts.join(documents, FACT), known, traits)
        facts = facts.withColumns(judging.blank(*judging.RATED, "accepted"))
        facts = tables.keep(judging.mapped(facts, measured.standards.rated))

        precisions = measured.precisions(judging.bands_of_new(facts, settings.min_support))
        tables.replace_small("precisions", precisions)
        metrics = [
            measured.standards.columns(number) | self._described(name) | {"n_reviews": int(n)}
            for number, (name, n) in enumerate(zip(self.relations, measured.n_reviews, strict=True))
        ]
        standards = set_threshold(tables, metrics, settings)
        facts = judging.mapped(
            judging.with_rivals(facts, traits, settings.min_support), standards.decided
        )
        return facts.withColumn("model_id", F.lit(self.card.model_id))

    def _measured(self, facts: DataFrame) -> Measurement:
        kind = self.card.settings.kind
        # A labelled sentence says nothing of its pair in other text.
        bags = self.tables.read("bags").filter(F.lit(kind == "bags"))
        reviews = self.verdicts.filter(F.col("relation").isin(self.relations)).dropna()
        sample = judging.sample_for_calibration(facts, bags)
        return Measurement(
            sample, reviews.orderBy(*FACT).toArrow(), self.relations, kind, self.settings
        )

    def _with_distance(self, unread: DataFrame) -> DataFrame:
        """Add `distance` from the threshold, by the last calibration, as if facts were new."""
        settings = self.settings
        standards = Standards.stored(
            all_rows(self.tables.lake, "relation_metrics"), settings.min_support
        )
        if not standards or standards.relations != self.relations:
            # The threshold will lie between one half and the precision.
            usual = Standards.usual(self.card, self.relations, settings)
            standards = replace(usual, threshold=(0.5 + settings.precision) / 2)
        unread = unread.withColumns({"support": unread.weight, "in_kb": F.lit(False)})
        unread = unread.withColumns(judging.blank("checked", "conflict", *judging.RATED))
        unread = judging.with_heaviest(unread).withColumn("role_fit", F.lit(1.0))
        distance = F.abs(F.col("probability") - standards.threshold)
        return judging.mapped(unread, standards.rated).withColumn("distance", distance)

    def _described(self, relation: str) -> dict[str, object]:
        traits = self.traits
        allowed = {
            f"{role}_{name}": own.get((relation, role), [])
            for name, own in (("types", self.types), ("kinds", self.kinds))
            for role in ROLES
        }
        return allowed | {
            "phrase": self.phrases.get(relation),
            "symmetric": relation in traits.symmetric,
            "inverse": traits.inverses.get(relation),
            "single_valued": relation in traits.single_valued,
            "inverse_single_valued": traits.inverses.get(relation) in traits.single_valued,
        }


def _commit_in_order(tables: SparkTables, facts: DataFrame, evidence: DataFrame) -> None:
    """Commit so that other programs, which see each commit, never find a fact without evidence."""
    run, old = tables.run, tables.read("facts")
    earlier_run = (tables.state.scoring or run).run_id
    had, logged = (with_current_ids(rows, tables) for rows in (old, tables.read("fact_changes")))
    facts = steps.with_first_runs(facts, had, logged, run.run_id, earlier_run)
    facts = tables.keep(conformed(facts, "facts").hint("rebalance"))
    changes = tables.keep(steps.changes_between(old, facts))
    counts = run.counts["changes"] = dict(map(tuple, changes.groupBy("change").count().collect()))

    if "withdrawn" not in counts:
        tables.replace("evidence", evidence.hint("rebalance"))
    elif "added" in counts:
        added = changes.filter("change = 'added'")
        tables.append("evidence", evidence.join(added, FACT, "semi").hint("rebalance"))
    tables.replace("facts", facts)
    if "withdrawn" in counts:
        tables.replace("evidence", evidence.hint("rebalance"))
    if counts:
        stamped = {"run_id": F.lit(run.run_id), "changed_at": F.lit(run.started_at)}
        tables.append("fact_changes", changes.withColumns(stamped).hint("rebalance"))
