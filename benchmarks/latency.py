"""Measure the latency of loaded models, in this process.

python benchmarks/latency.py extract CONFIG          # raw text, a sentence and a document at a time
python benchmarks/latency.py classify CONFIG MODEL…  # validation sentences, against the first model
"""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from relpipe.config import Config, load_config
from relpipe.facts.extractor import Extractor
from relpipe.lake import registry
from relpipe.lake.query import query
from relpipe.lake.tables import Lake
from relpipe.models.featuriser import MarkedText
from relpipe.models.model import Model
from relpipe.training.examples import Examples, marked_text


def seconds_each(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    work(inputs[0])
    began = time.process_time()
    for done, given in enumerate(cycle(inputs), 1):
        work(given)
        if (spent := time.process_time() - began) > 5:
            return spent / done
    raise ValueError("no input")


def extract(config: Config) -> None:
    extractor, lake = Extractor(config), Lake.open(config.lake)
    samples = {
        "sentences that state a fact": "SELECT sentence FROM evidence",
        "sentences with a pair": "SELECT text FROM sentences WHERE skipped IS NULL",
    }
    for name, rows in samples.items():
        texts = [text for (text,) in query(lake, f"{rows} ORDER BY sentence_id LIMIT 2000").rows]
        extractor("\n".join(texts[:50]))  # The checker is loaded when it is first needed.
        documents = ["\n".join(texts[first : first + 20]) for first in range(0, len(texts), 20)]
        alone, together = seconds_each(extractor, texts), seconds_each(extractor, documents) / 20
        print(f"{name}: {alone * 1e3:.2f} ms each alone, {together * 1e3:.2f} ms in texts of 20")


def classify(config: Config, *names: str) -> None:
    def answer(model: Model, text: MarkedText) -> None:
        model.classify(model.featuriser(text))

    lake, first = Lake.open(config.lake), None
    batches = Examples(lake, lake.version("examples")).batches("valid", size=128)
    texts = [marked_text(batch) for batch in batches if len(batch) == 128]
    for name in names:
        rate = 128 / seconds_each(
            partial(answer, Model.load(registry.model_folder(lake, name))), texts
        )
        first = first or rate
        print(f"{name}: {rate:,.0f} sentences a CPU second, {rate / first:.0f}x")


if __name__ == "__main__":
    {"extract": extract, "classify": classify}[sys.argv[1]](load_config(sys.argv[2]), *sys.argv[3:])
