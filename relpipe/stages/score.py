"""Score: sentences ─► coarse NA filter ─► fine classifier ─► facts and evidence."""

from relpipe.bags.corpus import read_corpus
from relpipe.bags.storing import store_accounts, store_corpus
from relpipe.config import Config
from relpipe.engines.spark import spark_session
from relpipe.lake import registry
from relpipe.lake.runs import Run, recorded_run
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress
from relpipe.scoring.executor_model import ExecutorModel
from relpipe.scoring.facts import describe_facts, gather_evidence, name_entities, unite_corpora
from relpipe.scoring.nets import classify_pairs, gate_pairs
from relpipe.stages.inputs import check_scoring_inputs


def score(config: Config, progress: Progress = SILENT) -> Run:
    """Add `score.corpora` to the lake, then score every corpus in it with the current model."""
    lake = Lake.open(config.lake)
    check_scoring_inputs(config, lake)
    folder = registry.model_folder(lake)
    with (
        lake.writing(),
        recorded_run(lake, "score", config, progress) as run,
        spark_session(config.spark, progress) as spark,
    ):
        tables, model = SparkTables(spark, run), ExecutorModel(spark, folder)
        run.model_id, index_file = model.card.model_id, folder / model.card.name_index
        for name, source in config.score.corpora.items():
            with run.step(f"Linking {name}"):
                corpus, account = read_corpus(spark, name, source, index_file, config)
                store_corpus(tables, name, corpus)
                store_accounts(tables, [account])

        sentences = tables.read("sentences")
        with run.step("Coarse net"):
            pairs = gate_pairs(sentences, model).cache()
            passed = pairs.filter(pairs.gate >= model.card.gate_threshold).cache()
            run.counts |= {"pairs": pairs.count(), "pairs_passed": passed.count()}

        with run.step("Fine net"):
            found = classify_pairs(sentences, passed, model, config.score).cache()
            run.counts["facts_by_corpus"] = dict(
                map(tuple, found.groupBy("corpus").count().collect())
            )

        with run.step("Writing facts"):
            evidence = gather_evidence(found, sentences, config.score.evidence_per_fact).cache()
            facts = describe_facts(
                name_entities(unite_corpora(found, sentences), tables.read("entities"), evidence),
                tables.read("triples"),
                tables.read_parquet(folder / registry.TRAINED_PAIRS_FILE),
                model.card.model_id,
            )
            tables.replace("evidence", evidence)
            tables.replace("facts", facts)
    return run
