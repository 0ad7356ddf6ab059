"""Hyperparameter search with Ray Tune. Trials use the validation set, never the test set."""

import io
import logging
import secrets
import tempfile
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import torch
from ray import tune
from ray.tune.search.basic_variant import BasicVariantGenerator

from relpipe.config import Config, Range
from relpipe.engines.ray import restore_home
from relpipe.engines.ray_gpus import worker_device, workers_device
from relpipe.engines.signals import off_main_thread
from relpipe.errors import UserError
from relpipe.lake.runs import Run
from relpipe.lake.store import Store
from relpipe.metrics import headline
from relpipe.models.devices import CPU, best_device
from relpipe.models.presets import settings_of
from relpipe.training.examples import Examples
from relpipe.training.loop import fit
from relpipe.training.preparing import export_plan, untrained_model


class Trial(NamedTuple):
    settings: dict[str, Any]
    quality: float | None  # validation AUC, or macro-F1
    error: str | None


def search(examples: Examples, config: Config, folder: Store, run: Run) -> list[Trial]:
    """Run a random search. The first trial uses the config's own settings, as the baseline."""
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    own = settings_of(config).model_dump(include=set(config.tune.space))
    space = {name: _sampler(values) for name, values in config.tune.space.items()}
    device = workers_device(config.training_device, 1, run.progress)
    run.note_device(device)
    trials: dict[str, Trial] = {}

    class Record(tune.Callback):
        def on_trial_result(self, trial: Any, result: dict[str, Any], **_: Any) -> None:
            trials[trial.trial_id] = Trial(
                _rounded(trial.config), result["quality"], result["refusal"]
            )
            run.progress.advance(len(trials), config.tune.trials)

    def run_trial(settings: dict[str, Any]) -> dict[str, Any]:
        restore_home()
        torch.set_num_threads(1)
        try:
            return {
                "quality": _best_quality(
                    examples, config.with_settings(_rounded(settings)), folder
                ),
                "refusal": None,
            }
        except UserError as error:  # Such as a learning rate at which the loss overflows.
            return {"quality": None, "refusal": str(error)}

    # Tune prints a banner even at verbose=0.
    with tempfile.TemporaryDirectory(prefix="relpipe-") as logs, redirect_stdout(io.StringIO()):
        tuner = tune.Tuner(
            tune.with_resources(run_trial, {"cpu": 1, "gpu": int(device[0] != CPU)}),
            param_space=space,
            tune_config=tune.TuneConfig(
                num_samples=config.tune.trials,
                search_alg=BasicVariantGenerator([own], random_state=config.seed),
            ),
            run_config=tune.RunConfig(storage_path=logs, verbose=0, callbacks=[Record()]),
        )
        results = off_main_thread(tuner.fit)
    if results.errors:
        raise results.errors[0]
    return [trials[trial_id] for trial_id in sorted(trials)]


def _best_quality(examples: Examples, config: Config, folder: Store) -> float:
    alone = config.model_copy(update={"train": config.train.model_copy(update={"workers": 1})})
    model, shards = untrained_model(examples, alone), secrets.token_hex(8)
    plan = export_plan(examples, model, alone, folder.at(shards))
    found = [headline(metrics)[1] for metrics in fit(model.to(best_device(worker_device())), plan)]
    folder.remove(shards)
    if None in found:
        raise UserError("the validation split has too few facts to compare settings on")
    return max(filter(None, found), default=0.0)


def _sampler(values: Range | list[Any]) -> Any:
    if isinstance(values, list):
        return tune.choice(values)
    return (tune.loguniform if values.log else tune.uniform)(values.min, values.max)


def _rounded(settings: dict[str, Any]) -> dict[str, Any]:
    """Round to three significant digits, so that a user can type exactly what was tried."""
    return {name: float(f"{v:.3g}") if isinstance(v, float) else v for name, v in settings.items()}
