"""How many of the facts that a KB lacks relpipe accepts, and how many of those are right.

Each task is run once, in its own folder. Where no complete labels exist, a random sample is written
there; label it, and run this again.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml
from checker_alone import checker_alone
from hiding import TASKS, Task
from labelled_samples import labels_of

from relpipe.cli.printing import print_table
from relpipe.config import load_config
from relpipe.curation.selection import facts_with_evidence
from relpipe.facts import precisions
from relpipe.facts.traits import Traits
from relpipe.lake.query import query, records
from relpipe.lake.tables import Lake
from relpipe.metrics.intervals import share_interval
from relpipe.stages.score import score

_SAMPLE = 200
_POLL_SECONDS = 0.25
_PAIRS = """
SELECT DISTINCT mentions[pair['head'] + 1]['entity_id'], mentions[pair['tail'] + 1]['entity_id']
FROM (SELECT mentions, unnest(pairs) AS pair FROM sentences WHERE skipped IS NULL AND corpus = '{}')
"""
_ACCEPTED = """
SELECT * FROM facts f WHERE accepted AND NOT in_kb AND EXISTS (SELECT 1 FROM candidates c
  WHERE corpus = '{}' AND c.relation = f.relation
  AND (c.head_id = f.head_id AND c.tail_id = f.tail_id
       OR c.head_id = f.tail_id AND c.tail_id = f.head_id))
"""


def timed_run(folder: Path, precision: float) -> dict[str, float]:
    file = folder / "seconds.json"
    if not file.exists():
        began = time.perf_counter()
        command = [sys.executable, "-m", "relpipe", "run", f"score.precision={precision}"]
        cpu = cpu_seconds_of(command, folder)
        file.write_text(json.dumps({"wall": time.perf_counter() - began, "cpu": cpu}))
    return json.loads(file.read_text())


def cpu_seconds_of(command: list[str], folder: Path) -> float:
    """Of all its processes. They are polled, as nothing waits for Spark's and Ray's workers."""
    run = subprocess.Popen(command, cwd=folder, stdout=sys.stderr)
    root = psutil.Process(run.pid)
    used = {root: 0.0}
    while run.poll() is None:
        for process in {*used, *root.children(recursive=True)}:
            with suppress(psutil.Error):
                if process.is_running():
                    used[process] = sum(process.cpu_times()[:2])
        time.sleep(_POLL_SECONDS)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return sum(used.values())


def measured(task: Task, folder: Path, precision: float, phrases: dict[str, str]) -> dict:
    config = load_config(folder / "relpipe.yaml", [f"score.precision={precision}"])
    lake = score(config).lake
    traits = Traits.of(records(lake, "SELECT * FROM relation_metrics"))
    known = set(
        map(traits.canonical, query(lake, "SELECT head_id, relation, tail_id FROM triples").rows)
    )
    pairs = set(query(lake, _PAIRS.format(task.corpus)).rows)
    reachable = {traits.canonical(fact) for fact in task.hidden if fact[0::2] in pairs} - known
    accepted = list(facts_with_evidence(lake, _ACCEPTED.format(task.corpus), "f.head_id"))
    found = [(f["head_id"], f["relation"], f["tail_id"]) in reachable for f in accepted]
    labels: list[bool] | None = found
    if not task.is_complete:
        sample = random.Random(0).sample(accepted, min(_SAMPLE, len(accepted)))
        labels = labels_of(sample, lake, folder / f"sample-{precision}.txt", phrases)
    choices = precisions.choices(records(lake, "SELECT * FROM precisions"), precision)
    promise = next(row for row in choices if row["precision"] == precision)
    return {
        "Asked": precision,
        "Accepted": len(accepted),
        "Reachable": len(reachable),
        "Recall": sum(found) / len(reachable) if reachable else None,
        "Promised": promise["expected_precision"]
        and _range(promise["precision_low"], promise["precision_high"]),
        "True precision": sum(labels) / len(labels) if labels else None,
        "95% interval": _range(*share_interval(sum(labels), len(labels))) if labels else None,
    }


def against_checker_alone(folder: Path, cpu_seconds: float, phrases: dict[str, str]) -> None:
    config = load_config(folder / "relpipe.yaml")
    alone = checker_alone(config, folder / "alone.json")
    labels = labels_of(alone["facts"], Lake(config.lake), folder / "sample-alone.txt", phrases)
    print(
        f"\nThe checker alone: {alone['questions']:,} questions, "
        f"{alone['cpu_seconds']:,.0f} CPU seconds "
        f"({alone['cpu_seconds'] / cpu_seconds:.0f} times relpipe's), "
        f"about {len(alone['facts']) * alone['scale']:,.0f} new facts."
    )
    if labels:
        print(
            f"{sum(labels)} of the {len(labels)} sampled are right: "
            f"about {sum(labels) * alone['scale']:,.0f} in all."
        )


def _range(low: float, high: float) -> str:
    return f"{low:.2f} to {high:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("work", type=Path, help="a folder for the lakes and the samples")
    parser.add_argument(
        "--only", nargs="+", choices=[*TASKS, "checker-alone"], default=[*TASKS, "checker-alone"]
    )
    parser.add_argument("--salt", default="measure", help="chooses what is hidden; tune on `dev`")
    options = parser.parse_args()
    data, rows = options.data.absolute(), []
    # Labellers read these, and not the phrases that relpipe found.
    phrases = dict(
        line.split("\t") for line in (data / "fb15k237/phrases.tsv").read_text().splitlines()
    )
    for name in (name for name in TASKS if name in options.only):
        folder = options.work / name
        folder.mkdir(parents=True, exist_ok=True)
        task = TASKS[name](data, folder, options.salt)
        (folder / "relpipe.yaml").write_text(yaml.safe_dump(task.config))
        seconds = timed_run(folder, task.precisions[0])
        times = {"Minutes": round(seconds["wall"] / 60, 1), "CPU seconds": round(seconds["cpu"])}
        rows += [
            {"Task": name} | measured(task, folder, p, phrases) | times for p in task.precisions
        ]
    if rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
    if "checker-alone" in options.only:
        folder = options.work / "simplewiki"
        against_checker_alone(folder, timed_run(folder, 0.9)["cpu"], phrases)


if __name__ == "__main__":
    main()
