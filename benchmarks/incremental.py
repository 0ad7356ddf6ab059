"""The cost of a night with 1% new documents, and of one with none, as shares of a full run.

    python benchmarks/incremental.py CONFIG NEW_LAKE

CONFIG's lake must have a model. Each corpus's middle file in every hundred plays the new text.
"""

import shutil
import sys
import time
from pathlib import Path

from relpipe.config import Config, load_config
from relpipe.engines.spark import spark_session
from relpipe.formats.files import find_files
from relpipe.stages.build_bags import build_bags
from relpipe.stages.score import score


def linked_files(config: Config, folder: Path, held_back: bool) -> Config:
    """The config, with each corpus as a folder of links to its files."""
    values = config.model_dump()
    for name, corpus in ({"main": values["corpus"]} | values["score"]["corpora"]).items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(find_files(corpus["paths"], name)):
            link = folder / name / f"{number}-{Path(file.uri).name}"
            if not link.exists() and not (held_back and number % 100 == 50):
                link.symlink_to(file.uri)
        corpus["paths"] = [str(folder / name)]
    return load_config(values)


def main(config_file: str, new_lake: str) -> None:
    shutil.copytree(Path(load_config(config_file).lake, "models"), Path(new_lake, "models"))
    config, full = load_config(config_file, [f"lake={Path(new_lake).absolute()}"]), None
    with spark_session(config.spark):
        for name in ("from nothing", "1% new", "nothing new"):
            night = linked_files(config, Path(config.lake, "inputs"), held_back=full is None)
            began = time.perf_counter()
            runs = build_bags(night), score(night)
            seconds = time.perf_counter() - began
            full = full or seconds
            inputs = [
                c for run in runs for key, c in run.counts.items() if key.startswith("corpus.")
            ]
            linked = sum(counts["changes"]["linked"] for counts in inputs)
            print(
                f"{name}: {seconds:.1f} s, {seconds / full:.1%} of the first; {linked:,} documents "
                f"linked, {runs[1].counts['pairs']:,} pairs scored",
                runs[0].timings | runs[1].timings,
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
