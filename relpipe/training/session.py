"""One training from start to finish: prepare the shards, train on Ray, and store the model."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from relpipe.config import Config
from relpipe.engines.ray import ray_session
from relpipe.facts.traits import Fact
from relpipe.lake import registry
from relpipe.lake.runs import Run
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.devices import CPU, best_device, described
from relpipe.models.model import Model
from relpipe.training import checkpoints
from relpipe.training.examples import Examples
from relpipe.training.lesson import Lesson
from relpipe.training.plan import Plan
from relpipe.training.preparing import export_plan, untrained_model
from relpipe.training.tutoring import Tutor


def trained(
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
            model = untrained_model(examples, config, progress, tutor.relations())
        lesson = Lesson({}, {})
        if tutor.checker:
            with run.step("Consulting the checker"):
                if tutor.checker.kept:
                    run.note_device(described(tutor.device), "checker_device")
                lesson = tutor.teach(model, examples, folder)
        with run.step("Exporting shards"):
            teacher = _teacher(lake, config)
            labels, found = lesson.labels | reviewed, lesson.finds.bags if lesson.finds else None
            plan = export_plan(examples, model, config, folder, teacher, progress, labels, found)

    with ray_session(config.train.ray_address, config.train.workers, progress):
        from relpipe.engines.ray_gpus import workers_device  # Ray must be set up first.
        from relpipe.training.ray_train import train_on_ray

        with run.step(f"Training {config.preset}"):
            device = workers_device(config.training_device, config.train.workers, progress)
            run.note_device(device)
            logs = lake.store.at(f"tensorboard/{run.model_id}")
            epochs = train_on_ray(plan, config.train, logs, progress, device[0] != CPU)
    model = checkpoints.best_model(folder, epochs)
    bags_per_worker = [shard.n_bags for shard in plan.train]
    run.counts |= {
        "bags_per_worker": bags_per_worker,
        "epochs": epochs,
        "best": model.card.validation,
        "phrases": model.card.phrases,
    }
    return model


def publish(model: Model, model_id: str, examples: Examples, training: Store) -> None:
    """Store the model, the pairs that it trained on, and the checker's verdicts."""
    model.card.model_id = model_id
    with TemporaryDirectory(prefix="relpipe-") as folder:
        model.save(Path(folder))
        found = training.read(registry.TRAINED_PAIRS_FILE)
        further = pq.read_table(BytesIO(found)) if found else None
        examples.write_trained_pairs(Path(folder, registry.TRAINED_PAIRS_FILE), further)
        if answers := training.read(registry.CHECKS_FILE):
            Path(folder, registry.CHECKS_FILE).write_bytes(answers)
        registry.publish(examples.lake, Path(folder), model_id)


def _teacher(lake: Lake, config: Config) -> Model | None:
    if not config.model.teacher:
        return None
    teacher = Model.load(registry.model_folder(lake, config.model.teacher))
    return teacher.to(best_device(config.training_device))
