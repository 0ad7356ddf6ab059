"""Score: sentences ─► coarse NA filter ─► fine classifier ─► checker ─► facts and evidence."""

from relpipe.config import Config
from relpipe.corpus.updating import update_corpus
from relpipe.kb.new_entities import update_new_entities
from relpipe.kb.verdicts import update_verdicts
from relpipe.labelled.kind import kind_of
from relpipe.lake import registry
from relpipe.lake.runs import Run, refusal_recorded
from relpipe.lake.spark_tables import writing
from relpipe.lake.state import Scoring
from relpipe.lake.tables import Lake
from relpipe.preview.requirements import check_scoring_inputs, is_marked, require_model_fits_kb
from relpipe.progress import SILENT, Progress
from relpipe.scoring.candidates import update_candidates
from relpipe.scoring.publishing import update_facts


def score(config: Config, progress: Progress = SILENT, full: bool = False) -> Run:
    """Add `score.corpora` to the lake, then score what changed in any corpus, or all if `full`."""
    with refusal_recorded("score", config):
        check_scoring_inputs(config, Lake.open(config.lake))
        lake = Lake.upgraded(config.lake)
        model_id = registry.resolve(lake)
        require_model_fits_kb(lake, model_id)
    marked = {name: each for name, each in config.score.corpora.items() if is_marked(name, each)}
    with writing(lake, "score", config, progress, full) as tables:
        tables.run.model_id = model_id
        for name, corpus in config.score.corpora.items():
            if name not in marked:
                update_corpus(tables, name, corpus, config)
        kind_of(config).update_predictions(tables, model_id, marked)
        update_new_entities(tables)
        update_verdicts(tables, config)
        update_candidates(tables, model_id, config)
        update_facts(tables, model_id, config)
        settings = config.score.model_copy(update={"corpora": {}})
        tables.state.scoring = Scoring(tables.run.run_id, model_id, settings)
    return tables.run
