"""Train: examples ─► shards ─► Ray workers ─► model."""

from relpipe.config import Config
from relpipe.evaluation.promotion import promote_if_due
from relpipe.labelled.kind import kind_of
from relpipe.lake import locks
from relpipe.lake.runs import Run, recorded_run, refusal_recorded
from relpipe.lake.tables import Lake
from relpipe.preview.requirements import check_model
from relpipe.progress import SILENT, Progress
from relpipe.training import session
from relpipe.training.examples import Examples
from relpipe.training.labels import reviewed_labels
from relpipe.training.preparing import training_name
from relpipe.training.tutoring import Tutor


def train(config: Config, progress: Progress = SILENT) -> Run:
    """Train on the current examples. The same training is resumed if it was cut off."""
    with refusal_recorded("train", config):
        check_model(config)
    lake = Lake.open(config.lake)
    with recorded_run(lake, "train", config, progress) as run:
        model_id = run.model_id = f"{run.run_id}-{config.preset}"
        examples = Examples(lake, run.pin("examples"))
        tutor, reviewed = Tutor(lake, config, progress), reviewed_labels(lake)
        name = training_name(examples, config, tutor.recipe(), sorted(reviewed.items()))
        with locks.held(lake.store, f"locks/{name}", "another run is training this very model"):
            model = session.trained(examples, lake.store.at(name), config, run, tutor, reviewed)
            with run.step("Saving the model"):
                session.publish(model, model_id, examples, lake.store.at(name))
                run.counts |= promote_if_due(examples, model_id, config, kind_of(config).outcomes)
            lake.store.remove(name)
    return run
