"""Tune: examples ─► Ray Tune trials ─► the settings that do best on validation data."""

from collections.abc import Iterator
from contextlib import contextmanager

from relpipe.config import Config
from relpipe.engines.ray import ray_session
from relpipe.errors import UserError
from relpipe.lake import locks
from relpipe.lake.runs import Run, recorded_run
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.models.presets import settings_of
from relpipe.preview.requirements import check_model
from relpipe.progress import SILENT, Progress
from relpipe.training.examples import Examples


def tune(config: Config, progress: Progress = SILENT) -> Run:
    """The run's counts list every trial, the config's own settings first. No model is kept."""
    check_model(config)
    for name, values in config.tune.space.items():
        for value in values if isinstance(values, list) else (values.min, values.max):
            settings_of(config.with_settings({name: value}), key="tune.space")
    lake = Lake.open(config.lake)
    with (
        recorded_run(lake, "tune", config, progress) as run,
        _working_folder(lake, f"tuning/{run.run_id}") as folder,
        ray_session(config.train.ray_address, progress=progress),
    ):
        from relpipe.training.ray_tune import search  # Ray must be set up first.

        with run.step(f"Tuning {config.preset}"):
            trials = search(Examples(lake, run.pin("examples")), config, folder, run)
        run.counts["trials"] = [trial._asdict() for trial in trials]
        if all(trial.quality is None for trial in trials):
            raise UserError(str(trials[0].error))
    return run


@contextmanager
def _working_folder(lake: Lake, name: str) -> Iterator[Store]:
    with locks.held(lake.store, f"locks/{name}", f"{name} is in use"):
        try:
            yield lake.store.at(name)
        finally:
            lake.store.remove(name)
