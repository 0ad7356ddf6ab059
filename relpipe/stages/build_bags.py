"""Build bags: corpus and KB ─► documents ─► sentences with mentions ─► bags ─► examples."""

from relpipe.bags.examples import require_positive_bags, update_bags
from relpipe.bags.importing import update_dataset
from relpipe.config import Config
from relpipe.corpus.updating import update_corpus
from relpipe.kb.merging import update_kb
from relpipe.kb.new_entities import update_new_entities
from relpipe.kb.verdicts import update_verdicts
from relpipe.labelled.kind import kind_of
from relpipe.lake.runs import Run, refusal_recorded
from relpipe.lake.spark_tables import writing
from relpipe.lake.tables import Lake
from relpipe.preview.requirements import check_training_inputs
from relpipe.progress import SILENT, Progress


def build_bags(config: Config, progress: Progress = SILENT, full: bool = False) -> Run:
    """Align the corpus with the KB, or import the dataset. Unless `full`, only what changed."""
    with refusal_recorded("build-bags", config):
        check_training_inputs(config)
    lake = Lake.upgraded(config.lake, create=True)
    with writing(lake, "build-bags", config, progress, full) as tables:
        if config.kb:
            update_kb(tables, config.kb, config)
        if config.dataset:
            update_dataset(tables, config.dataset, kind_of(config))
        else:
            assert config.corpus
            tables.state.forget("dataset")
            update_corpus(tables, config.corpus.name, config.corpus, config)
            update_new_entities(tables)
            update_verdicts(tables, config)
            update_bags(tables, config.corpus.name, config)
        tables.run.counts["bags"] = tables.state.steps["bags"].counts
        require_positive_bags(tables.run.counts["bags"])
    return tables.run
