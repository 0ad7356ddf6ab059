"""Build bags: corpus and KB ─► documents ─► sentences with mentions ─► bags ─► examples."""

from typing import Any

from relpipe.bags import labelling
from relpipe.bags.corpus import read_corpus
from relpipe.bags.dataset import dataset_corpus, dataset_kb, pair_splits, read_dataset
from relpipe.bags.kb import read_kb
from relpipe.bags.storing import store_accounts, store_corpus
from relpipe.config import DATASET_CORPUS, Config
from relpipe.engines.spark import spark_session
from relpipe.errors import UserError
from relpipe.lake.runs import Run, recorded_run
from relpipe.lake.spark_tables import SparkTables
from relpipe.lake.tables import Lake
from relpipe.progress import SILENT, Progress
from relpipe.stages.inputs import check_training_inputs


def build_bags(config: Config, progress: Progress = SILENT) -> Run:
    """Align the corpus with the KB, or import the dataset. Bad input changes no table."""
    check_training_inputs(config)
    lake = Lake.create(config.lake)
    with (
        lake.writing(),
        recorded_run(lake, "build-bags", config, progress) as run,
        spark_session(config.spark, progress) as spark,
    ):
        if config.dataset:
            with run.step("Importing the dataset"):
                instances, account = read_dataset(spark, config.dataset, config)
                name, accounts, given_splits = DATASET_CORPUS, [account], pair_splits(instances)
                kb, corpus = dataset_kb(instances, config), dataset_corpus(instances)
                index_file = kb.names.save(lake.indexes)
        else:
            assert config.kb and config.corpus
            with run.step("Reading the KB"):
                kb, kb_account = read_kb(spark, config.kb, config)
                index_file = kb.names.save(lake.indexes)
            with run.step("Linking the corpus"):
                name, given_splits = config.corpus.name, None
                corpus, account = read_corpus(spark, name, config.corpus, index_file, config)
                accounts = [kb_account, account]

        with run.step("Labelling bags"):
            bags = labelling.label_bags(corpus.sentences, kb.triples)
            bags = labelling.assign_splits(bags, config.bags, given_splits).cache()
            bags = labelling.sample_examples(bags, config.bags, config.seed)
            run.counts["bags"] = labelling.count_bags(bags)
            _require_positive_bags(run.counts["bags"])

        with run.step("Writing tables"):
            tables = SparkTables(spark, run)
            tables.replace("entities", kb.entities)
            tables.replace("triples", kb.triples)
            store_corpus(tables, name, corpus)
            store_accounts(tables, accounts)
            tables.replace("bags", bags)
            examples = labelling.collect_examples(bags, corpus.sentences, config.bags, config.seed)
            tables.replace("examples", examples, name_index=index_file.name, corpus=name)
    return run


def _require_positive_bags(counts: dict[str, Any]) -> None:
    if counts.get("train", {}).get("positive_bags"):
        return
    bags, positive = (sum(s[key] for s in counts.values()) for key in ("bags", "positive_bags"))
    if bags == 0:
        cause = "no sentence names two entities; check that the entities' names occur in the text"
    elif positive == 0:
        cause = (
            f"none of the {bags:,} entity pairs in the text has a relation; check that triples, "
            "entities and relations use the same ids, and that triples are head, relation, tail"
        )
    else:
        cause = f"all {positive} fell in the held-out splits; add text, or lower bags.valid_share"
    raise UserError(f"no positive bag to train on: {cause}")
