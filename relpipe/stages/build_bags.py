"""Build bags: corpus and KB ─► documents ─► sentences with mentions ─► bags ─► examples."""

from relpipe.bags.examples import require_positive_bags, update_bags
from relpipe.config import Config
from relpipe.corpus.updating import update_corpus
from relpipe.kb.merging import update_kb
from relpipe.labelled.importing import update_dataset
from relpipe.lake.runs import Run, refusal_recorded
from relpipe.lake.tables import Lake
from relpipe.preview.requirements import check_training_inputs
from relpipe.progress import SILENT, Progress
from relpipe.stages.writing import writing


def build_bags(config: Config, progress: Progress = SILENT, full: bool = False) -> Run:
    """Align the corpus with the KB, or import the dataset. Unless `full`, only what changed."""
    with refusal_recorded("build-bags", config):
        check_training_inputs(config)
    lake = Lake.upgraded(config.lake, create=True)
    with writing(lake, "build-bags", config, progress) as tables:
        if config.dataset:
            update_dataset(tables, config.dataset, config, full)
        else:
            assert config.kb and config.corpus
            tables.memory.pop("dataset", None)
            index = update_kb(tables, config.kb, config, full)
            update_corpus(tables, config.corpus.name, config.corpus, index, config, full)
            update_bags(tables, {"name_index": index, "corpus": config.corpus.name}, config)
        require_positive_bags(tables.run.counts["bags"])
    return tables.run
