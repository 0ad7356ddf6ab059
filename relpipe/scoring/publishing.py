"""Bringing the tables that analysts read in line with `candidates`, the KB and the reviews."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from relpipe.bags.labelling import PAIR
from relpipe.bags.traits import FACT, canonical, traits_of
from relpipe.config import Config
from relpipe.lake import history, registry
from relpipe.lake.spark_tables import SparkTables, read_parquet
from relpipe.lake.store import fingerprint
from relpipe.models.model import Card
from relpipe.scoring import facts as steps
from relpipe.scoring import judging

_INPUTS = ("candidates", "sentences", "entities", "triples", "bags", "reviews")


def update_facts(tables: SparkTables, model_id: str, config: Config) -> None:
    settings = config.score.model_dump(exclude={"corpora"})
    inputs = [tables.changes.signature(table) for table in _INPUTS]
    recipe = fingerprint(inputs, model_id, settings, config.relations)
    tables.run.counts["changes"] = {}
    if tables.memory.get("facts", {}).get("recipe") != recipe:
        with tables.step("Writing facts"):
            _commit_in_order(tables, *_facts_and_evidence(tables, model_id, config))
        tables.memory["facts"] = {"recipe": recipe}


def _facts_and_evidence(
    tables: SparkTables, model_id: str, config: Config
) -> tuple[DataFrame, DataFrame]:
    lake, settings, candidates = tables.lake, config.score, tables.read("candidates")
    traits = traits_of(tables.read("triples"), config.relations)
    known = canonical(tables.read("triples"), traits)
    pairs_file = lake.store.uri(f"models/{model_id}/{registry.TRAINED_PAIRS_FILE}")
    trained = read_parquet(tables.spark, [pairs_file], "head_id string, tail_id string")

    rows = canonical(steps.flagged(candidates, trained, PAIR, "seen_in_training"), traits)
    evidence = tables.keep(steps.gather_evidence(rows, settings.evidence_per_fact))
    best = evidence.filter("rank = 1").withColumnRenamed("weight", "support")
    facts = steps.flagged(steps.name_entities(best, tables.read("entities")), known, FACT, "in_kb")
    facts = facts.join(steps.count_documents(candidates, tables.read("sentences"), traits), FACT)
    facts = tables.keep(facts.withColumn("model_id", F.lit(model_id)))

    verdicts = judging.verdicts_of(tables.read("reviews"), traits)
    card = Card.load(registry.model_folder(lake, model_id))
    relations = sorted(
        {traits.canonical(("", name, ""))[1] for name in card.fact_relations.values()}
    )
    # A labelled sentence says nothing of its pair in other text.
    bags = tables.read("bags").filter(F.lit(card.settings.kind == "bags"))
    new_verdicts = verdicts.join(known, FACT, "anti")
    metrics = judging.measure_relations(facts, bags, new_verdicts, relations, traits, settings)
    tables.replace("relation_metrics", metrics)
    facts = tables.keep(judging.accept(facts, metrics, verdicts, settings))
    refuted = verdicts.filter(~verdicts.verdict)
    return judging.mark_conflicts(facts, known.join(refuted, FACT, "anti"), traits), evidence


def _commit_in_order(tables: SparkTables, facts: DataFrame, evidence: DataFrame) -> None:
    """New facts' evidence goes in before them, and withdrawn facts' goes out after them."""
    run, old, old_evidence = tables.run, tables.read("facts"), tables.changes.files("evidence")
    earlier_run = (history.last_scoring(tables.lake) or run).run_id
    facts = steps.with_first_runs(facts, old, tables.read("fact_changes"), run.run_id, earlier_run)

    fact_files, fact_sum = tables.write("facts", facts.hint("rebalance"))
    ahead, ahead_sum = tables.write("evidence", evidence.join(old, FACT, "anti").hint("rebalance"))
    behind, behind_sum = tables.write(
        "evidence", evidence.join(old, FACT, "semi").hint("rebalance")
    )
    has_new_evidence = tables.is_new("evidence", None, ahead_sum + behind_sum, [*ahead, *behind])
    if has_new_evidence:
        tables.changes.change("evidence", ahead)
    has_new_facts = tables.is_new("facts", None, fact_sum, fact_files)
    if has_new_facts:
        tables.changes.change("facts", fact_files, tables.changes.files("facts"))
    if has_new_evidence:
        tables.changes.change("evidence", behind, old_evidence)
    if has_new_facts:
        changes = tables.keep(steps.changes_between(old, tables.read("facts")))
        run.counts["changes"] = dict(map(tuple, changes.groupBy("change").count().collect()))
        stamped = {"run_id": F.lit(run.run_id), "changed_at": F.lit(run.started_at)}
        tables.rewrite("fact_changes", changes.withColumns(stamped).hint("rebalance"))
