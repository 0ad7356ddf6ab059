"""Train: examples ─► shards ─► Ray workers ─► model."""

from pathlib import Path

from relpipe.config import Config
from relpipe.engines.ray import ray_session
from relpipe.lake import registry
from relpipe.lake.runs import Run, recorded_run
from relpipe.lake.tables import Lake
from relpipe.models.model import Card, Model, best_device
from relpipe.progress import SILENT, Progress
from relpipe.stages.inputs import check_model
from relpipe.training.examples import Examples
from relpipe.training.export import export_plan, untrained_model


def train(config: Config, progress: Progress = SILENT) -> Run:
    """Train on the examples as they are now, and make the result the current model."""
    check_model(config)
    lake = Lake.open(config.lake)
    with recorded_run(lake, "train", config, progress) as run, lake.scratch() as scratch:
        run.model_id = f"{run.run_id}-{config.model.name}"
        examples = Examples(lake, run.pin("examples"))
        with run.step("Exporting shards"):
            model = untrained_model(examples, config, run.model_id, progress)
            plan = export_plan(examples, model, config, Path(scratch), _teacher(lake, config))

        with ray_session(config.train.ray_address, config.train.workers, progress):
            from relpipe.training.ray_train import train_on_ray  # Ray must be set up first.

            with run.step(f"Training {config.model.name}"):
                best, epochs = train_on_ray(plan, config.train, Path(scratch), progress)

        card = Card.load(best)
        examples.write_trained_pairs(best / registry.TRAINED_PAIRS_FILE)
        registry.publish(lake, best, card.model_id, card.name_index)
        bags_per_worker = [shard.n_bags for shard in plan.train]
        run.counts |= {
            "bags_per_worker": bags_per_worker,
            "epochs": epochs,
            "best": card.validation,
        }
    return run


def _teacher(lake: Lake, config: Config) -> Model | None:
    if not config.model.teacher:
        return None
    return Model.load(registry.model_folder(lake, config.model.teacher)).to(best_device())
