"""Reproduce Wang et al. 2016 on SemEval-2010 Task 8, and ablate each departure from the paper.

    relpipe build-bags -c CONFIG
    python benchmarks/semeval.py CONFIG GLOVE [table | departures | default]

It trains in this process, with the loop that Ray's workers run.
"""

import statistics
import sys
import tempfile
import time

from relpipe.config import load_config
from relpipe.labelled.answers import Answers
from relpipe.lake.store import Store
from relpipe.lake.tables import Lake
from relpipe.training import checkpoints
from relpipe.training.examples import Examples
from relpipe.training.loop import fit
from relpipe.training.preparing import export_plan, untrained_model

POOLING, INPUT = {"model.name": "att-pooling-cnn"}, {"model.name": "att-input-cnn"}
NO_ATTENTION = INPUT | {"input_attention": "none"}
TABLE = {
    "att-pooling-cnn": POOLING,
    "att-input-cnn": INPUT,
    "variant 1": INPUT | {"input_attention": "join"},
    "variant 2": INPUT | {"input_attention": "difference"},
    "no input attention": POOLING | {"input_attention": "none"},
    "no attention": NO_ATTENTION,
    "no attention, inner product": NO_ATTENTION | {"similarity": "inner-product"},
}
DEPARTURES = {
    "as in the table": POOLING,
    "the farthest rival": POOLING | {"rival": "farthest"},
    "attention not times length": POOLING | {"attention_times_length": False},
    "no temperature": POOLING | {"attention_temperature": 1},
    "SGD at 0.03": POOLING
    | {"optimiser": "sgd", "learning_rate": 0.03, "word_learning_rate": 0.03},
    "no weight decay": POOLING | {"weight_decay": 0},
    "1000 filters": POOLING | {"filters": 1000},
    "MiniLM's table": POOLING | {"model.vectors": "sentence-transformers/all-MiniLM-L6-v2"},
}


def macro_f1(config_file: str, changes: dict[str, object], split: str) -> float:
    overrides = [
        f"{key if key.startswith(('model.', 'seed')) else f'model.settings.{key}'}={value}"
        for key, value in changes.items()
    ]
    config = load_config(config_file, overrides)
    lake = Lake.open(config.lake)
    examples = Examples(lake, lake.version("examples"))
    model = untrained_model(examples, config)
    with tempfile.TemporaryDirectory() as folder:
        plan = export_plan(examples, model, config, Store(folder))
        best = checkpoints.best_model(plan.store, list(fit(model, plan, resumable=True)))
        return 100 * Answers.of(best, examples, split).quality()


def main(config_file: str, glove: str, part: str = "table") -> None:
    small = {"model.vectors": glove, "filters": 400}
    rows, seeds, split = {
        "table": ({name: small | row for name, row in TABLE.items()}, 3, "test"),
        "departures": ({name: small | row for name, row in DEPARTURES.items()}, 1, "valid"),
        "default": ({"attcnn": {}}, 3, "test"),
    }[part]
    for name, changes in rows.items():
        began = time.process_time()
        scores = [macro_f1(config_file, changes | {"seed": seed}, split) for seed in range(seeds)]
        spread = f" ± {statistics.stdev(scores):.1f}" if seeds > 1 else ""
        cost = (time.process_time() - began) / seeds
        print(
            f"{name:30} {statistics.mean(scores):.2f}{spread} on {split}, {cost:.0f} CPU s a run",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
