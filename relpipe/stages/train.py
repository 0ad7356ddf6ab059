"""Train: examples ─► shards ─► Ray workers ─► model."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from relpipe.config import Config
from relpipe.engines.ray import ray_session
from relpipe.evaluation.promotion import contest
from relpipe.facts.traits import Fact
from relpipe.lake import locks, registry
from relpipe.lake.runs import Run, recorded_run, refusal_recorded
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.model import Model, best_device
from relpipe.preview.requirements import check_model
from relpipe.progress import SILENT, Progress
from relpipe.training import checkpoints
from relpipe.training.examples import Examples
from relpipe.training.labels import reviewed_labels
from relpipe.training.plan import Plan
from relpipe.training.preparing import export_plan, training_name, untrained_model
from relpipe.training.tutoring import Tutor


def train(config: Config, progress: Progress = SILENT) -> Run:
    """Train on the examples as they are now, or go on with that very training if it was cut off."""
    with refusal_recorded("train", config):
        check_model(config)
    lake = Lake.open(config.lake)
    with recorded_run(lake, "train", config, progress) as run:
        model_id = run.model_id = f"{run.run_id}-{config.preset}"
        examples = Examples(lake, run.pin("examples"))
        tutor, reviewed = Tutor(lake, config, progress), reviewed_labels(lake)
        name = training_name(examples, config, tutor.recipe(), sorted(reviewed.items()))
        with locks.held(lake.store, f"locks/{name}", "another run is training this very model"):
            model = _trained(examples, lake.store.at(name), config, run, tutor, reviewed)
            with run.step("Saving the model"):
                _publish(model, model_id, examples, lake.store.at(name))
                run.counts |= _promote(model_id, examples, config)
            lake.store.remove(name)
    return run


def _trained(
    examples: Examples,
    folder: Store,
    config: Config,
    run: Run,
    tutor: Tutor,
    reviewed: dict[Fact, bool],
) -> Model:
    lake, progress, plan = run.lake, run.progress, Plan.load(folder)
    run.counts["resumed"] = plan is not None
    if plan:
        progress.note("Going on with a training run that was cut off")
    else:
        with run.step("Preparing the word vectors"):
            model = untrained_model(examples, config, progress)
        labels = reviewed
        if tutor.checker:
            with run.step("Consulting the checker"):
                labels = tutor.teach(model, examples, folder) | reviewed
        with run.step("Exporting shards"):
            teacher = _teacher(lake, config)
            plan = export_plan(examples, model, config, folder, teacher, progress, labels)

    with ray_session(config.train.ray_address, config.train.workers, progress):
        from relpipe.training.ray_train import train_on_ray  # Ray must be set up first.

        with run.step(f"Training {config.preset}"):
            logs = lake.store.at(f"tensorboard/{run.model_id}")
            epochs = train_on_ray(plan, config.train, logs, progress)
    model = checkpoints.best_model(folder, epochs)
    bags_per_worker = [shard.n_bags for shard in plan.train]
    run.counts |= {
        "bags_per_worker": bags_per_worker,
        "epochs": epochs,
        "best": model.card.validation,
        "phrases": model.card.phrases,
    }
    return model


def _publish(model: Model, model_id: str, examples: Examples, training: Store) -> None:
    """With the pairs that it trained on, and the checker's answers."""
    model.card.model_id = model_id
    with TemporaryDirectory(prefix="relpipe-") as folder:
        model.save(Path(folder))
        examples.write_trained_pairs(Path(folder, registry.TRAINED_PAIRS_FILE))
        if answers := training.read(registry.CHECKS_FILE):
            Path(folder, registry.CHECKS_FILE).write_bytes(answers)
        registry.publish(examples.lake, Path(folder), model_id)


def _promote(model_id: str, examples: Examples, config: Config) -> dict[str, Any]:
    holder, rule = registry.current(examples.lake), config.train.promote
    figures = contest(examples, model_id, holder) if holder and rule == "if-better" else None
    is_promoted = rule != "never" and not (figures and figures["own"] < figures["theirs"])
    if is_promoted:
        registry.promote(examples.lake, model_id)
    return {"promoted": is_promoted, "contest": figures}


def _teacher(lake: Lake, config: Config) -> Model | None:
    if not config.model.teacher:
        return None
    return Model.load(registry.model_folder(lake, config.model.teacher)).to(best_device())
