"""Time relpipe and its baselines on the same input and cores. docs/speed.md explains each figure.

Every measurement runs in its own process. All the parts together take about an hour on two cores.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import inputs, jobs, models
from timing.measuring import hardware_limits, in_own_process, timed

from relpipe.cli.printing import print_table

PRESETS = {
    "pcnn-att": inputs.wikibags,
    "shtcnn": inputs.wikibags,
    "attcnn": inputs.semeval,
    "att-pooling-cnn": inputs.semeval,
}


def bare_models(data: Path, folder: Path) -> None:
    from timing.plain_torch import VARIANTS

    operations, bandwidth = in_own_process(hardware_limits)
    print(f"Matrix products: {operations / 1e9:.0f} GFLOPS. Memory: {bandwidth / 1e9:.0f} GB/s.")
    opennre, rows = in_own_process(models.time_opennre, data, folder), []

    def add(name: str, own: models.Speeds, *peers: list[models.Speeds]) -> None:
        row = [name]
        for side, passes in ((0, 3), (1, 1)):
            ratios = [
                f"{own[side][0] / max(peer[side][0] for peer in some):.1f}x" if some else ""
                for some in peers or ([], [])
            ]
            row += [round(own[side][0]), *ratios, f"{2 * passes * own[side][1] / operations:.0%}"]
        looked_up = f"{own.scored[2] / bandwidth:.0%}" if peers else ""
        rows.append([*row, looked_up, f"{own.gigabytes:.1f}", f"{own.start_up:.1f}"])

    add("OpenNRE pcnn-att", opennre)
    for preset, dataset in PRESETS.items():
        config = dataset(data, folder, preset)
        in_own_process(models.prepare, config, folder)
        own, *plain = (
            in_own_process(models.time_model, config, folder, v) for v in (None, *VARIANTS)
        )
        add(f"relpipe {preset}", own, [opennre] * (dataset is inputs.wikibags), plain)
        for variant, speeds in zip(VARIANTS, plain, strict=True):
            add(f"  plain, {variant}", speeds)
    each = ["OpenNRE", "Best plain", "% peak FLOPS"]
    print_table(["", "Trained /s", *each, "Scored /s", *each, "% bandwidth", "GB", "Start s"], rows)


def agreement(data: Path, folder: Path) -> None:
    rows = []
    for preset, dataset in PRESETS.items():
        config = dataset(data, folder, preset)
        in_own_process(models.prepare, config, folder)
        figures = (
            in_own_process(models.validation_figure, config, folder, kernels)
            for kernels in ("cpu", "reference")
        )
        rows.append([preset, *(f"{figure:.5f}" for figure in figures)])
    print_table(["Validation AUC or F1", "Kernels", "Reference"], rows)


def through_ray(data: Path, folder: Path) -> None:
    rows = []
    for preset, epochs in (("pcnn-att", 12), ("shtcnn", 6)):
        config = inputs.wikibags(data, folder, preset)
        in_own_process(models.prepare, config, folder)
        bare, on_ray = (
            in_own_process(models.epoch_seconds, config, folder, epochs, is_on_ray)
            for is_on_ray in (False, True)
        )
        rows.append([preset, bare, on_ray, f"{bare / on_ray:.0%}"])
    print_table(["Seconds an epoch", "Bare", "Ray and Petastorm", "Speed kept"], rows)


def commands(data: Path, folder: Path) -> None:
    shutil.rmtree(folder / "run", ignore_errors=True)
    config = inputs.wikipedia(data, folder / "run", data / "simplewiki")
    (folder / "relpipe.yaml").write_text(json.dumps(config.model_dump(exclude_unset=True)))

    def run(*arguments: str) -> None:
        command = [sys.executable, "-m", "relpipe", *arguments]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    lines = [["run"], ["--help"], ["sql", "SELECT count(*) FROM facts"]]
    print_table(["Command", "Seconds"], [(" ".join(line), timed(run, *line)[1]) for line in lines])


def spark_jobs(data: Path, folder: Path) -> None:
    """Time `build-bags` and `score`, with the model that `commands` trained."""
    if not (folder / "run").exists():
        commands(data, folder)
    copies, lake = inputs.copies_of_wikipedia(data, folder, 10), folder / "timed"
    simple = data / "simplewiki"
    cases = {
        "simplewiki": ([simple], None),
        "1 copy of both Wikipedias": (copies[:1], None),
        "10 copies": (copies, None),
        "simplewiki, a pair of 100,000": ([simple, inputs.one_pair(folder / "5", 10**5)], None),
        "simplewiki, a pair of a million": ([simple, inputs.one_pair(folder / "6", 10**6)], None),
        "simplewiki, 500,000 names": ([simple], inputs.made_up_names(folder / "few", 500_000)),
        "simplewiki, 5 million names": ([simple], inputs.made_up_names(folder / "many", 5_000_000)),
    }
    built, scored = [], []
    for name, (corpus, names) in cases.items():
        shutil.rmtree(lake, ignore_errors=True)
        config = inputs.wikipedia(data, lake, *corpus, more_entities=names)
        job, size = in_own_process(jobs.time_build_bags, config), inputs.text_megabytes(*corpus)
        ratio = ""
        if "cop" in name:
            plain = config.model_copy(update={"lake": str(lake / "plain")})
            ratio = f"{in_own_process(jobs.time_plain_spark, plain).seconds / job.seconds:.1f}x"
        built.append([name, round(size), f"{size / job.seconds:.1f}", ratio, *job.cells()])
        print(built[-1], job.steps, file=sys.stderr)
        if name != "simplewiki" and not names:
            shutil.copytree(folder / "run" / "models", lake / "models")
            job = in_own_process(jobs.time_score, config)
            n, bare = in_own_process(jobs.time_bare_scoring, config)
            nets = job.steps["Scoring pairs"]
            scored.append([name, n, round(n / nets), f"{bare / nets:.0%}", *job.cells()])
            print(scored[-1], job.steps, file=sys.stderr)
    print_table(["build-bags", "MB", "MB/s", "Plain Spark", *jobs.HEADINGS], built)
    print_table(["score", "Instances", "Scored /s", "Of bare", *jobs.HEADINGS], scored)


PARTS = {
    "models": bare_models,
    "agreement": agreement,
    "ray": through_ray,
    "commands": commands,
    "spark": spark_jobs,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--folder", type=Path, help="keep the lakes and generated input here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        for part in options.only:
            PARTS[part](options.data.absolute(), folder)
            print(flush=True)


if __name__ == "__main__":
    main()
