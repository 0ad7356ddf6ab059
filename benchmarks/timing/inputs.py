"""Configs over the benchmark's data, and the larger inputs that are generated from it."""

import gzip
import re
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from opennre_peer import BATCH_SIZE

from relpipe.config import Config

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def wikibags(data: Path, folder: Path, preset: str) -> Config:
    same_batches = {"batch_size": BATCH_SIZE} if preset == "pcnn-att" else {}
    vectors = str(data / "glove" / "glove.6B.50d.trimmed.txt.gz")
    return Config(
        lake=str(folder / "wikibags"),
        dataset={s: str(data / "wikibags" / f"{s}.jsonl.gz") for s in ("train", "valid", "test")},
        model={"name": preset, "vectors": vectors, "settings": same_batches},
        checker={"model": "none"},
    )


def semeval(data: Path, folder: Path, preset: str) -> Config:
    files = {"train": "TRAIN_FILE.TXT", "test": "TEST_FILE_FULL.TXT"}
    paths = {split: str(data / "semeval2010" / name) for split, name in files.items()}
    return Config(
        lake=str(folder / "semeval"), dataset=paths | {"kind": "sentences"}, model={"name": preset}
    )


def wikipedia(data: Path, lake: Path, *corpus: Path, more_entities: Path | None = None) -> Config:
    kb = data / "fb15k237"
    entities = [kb / "entity2wikidata.json.gz", *filter(None, [more_entities])]
    return Config(
        lake=str(lake),
        corpus={"paths": [*map(str, corpus)]},
        kb={
            "triples": str(kb / "triples.tsv.gz"),
            "entities": [*map(str, entities)],
            "relations": str(kb / "relations.tsv"),
        },
        checker={"model": "none"},
    )


def text_megabytes(*folders: Path) -> float:
    """Return the uncompressed size, which a gzip file stores in its last four bytes."""
    files = (file for folder in folders for file in folder.rglob("*.gz"))
    return sum(int.from_bytes(file.read_bytes()[-4:], "little") for file in files) / 1e6


def copies_of_wikipedia(data: Path, folder: Path, n: int) -> list[Path]:
    """Copy both Wikipedias `n` times. Each copy adds its own word to every sentence."""
    copies = [folder / f"copy-{number}" for number in range(n)]
    files = [file for name in ("simplewiki", "enwiki2015") for file in (data / name).rglob("*.gz")]
    with ProcessPoolExecutor() as pool:
        wanted = product((copy for copy in copies if not copy.exists()), files)
        list(pool.map(_write_copy, [*wanted]))
    return copies


def _write_copy(job: tuple[Path, Path]) -> None:
    copy, file = job
    name, word = "-".join(file.parts[-3:]), _SYLLABLES[int(copy.name.removeprefix("copy-"))]
    text = gzip.decompress(file.read_bytes()).decode()
    text = text.replace('<doc id="', f'<doc id="{word}-{file.parts[-3]}-')
    text = re.sub(r'(?<=[\w)"]{3})\.(?=\s)', f" {word}.", text)
    copy.mkdir(parents=True, exist_ok=True)
    (copy / name).write_bytes(gzip.compress(text.encode(), 1))


def one_pair(folder: Path, n_sentences: int) -> Path:
    """Write distinct sentences that all name Oslo and Norway."""
    folder.mkdir(parents=True, exist_ok=True)
    for part, numbers in enumerate(np.arange(n_sentences).reshape(10, -1, 100).tolist()):
        with gzip.open(folder / f"{part}.gz", "wt", 1) as file:
            for some in numbers:
                lines = (f"Oslo is a city in Norway, as report {number} says." for number in some)
                print(f'<doc id="report-{some[0]}">', *lines, "</doc>", sep="\n", file=file)
    return folder


def made_up_names(folder: Path, n_names: int) -> Path:
    """Write `n_names` / 2 entities, each with a name, an alias and a description."""
    folder.mkdir(parents=True, exist_ok=True)
    syllables, random = np.array(_SYLLABLES, object), np.random.default_rng(0)
    for part in range(10):
        words = syllables[random.integers(len(syllables), size=(n_names // 20, 4, 3))].sum(2)
        with gzip.open(folder / f"{part}.tsv.gz", "wt", 1) as file:
            print("id", "name", "aliases", "description", sep="\t", file=file)
            for n, (a, b, c, d) in enumerate(words):
                names = f"{a} {b}\t{a} {c} {b}".title()
                file.write(f"made-{part}-{n}\t{names}\ttown on the river {d}\n")
    return folder
