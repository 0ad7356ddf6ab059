"""Configs whose KB lacks facts that are known, so that finding them can be measured."""

import gzip
import hashlib
import json
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

Fact = tuple[str, str, str]
CONF = Path(__file__).resolve().parent.parent / "conf"


class Task(NamedTuple):
    config: dict
    precisions: tuple[float, ...]  # to ask for; the first is the run's
    hidden: set[Fact]
    is_complete: bool  # whether every other new fact is false, so that no sample needs labels
    corpus: str = "main"


def simplewiki(data: Path, folder: Path, salt: str, share: float, checker: bool = True) -> Task:
    kb = data / "fb15k237"
    names = dict(line.split("\t") for line in (kb / "relations.tsv").read_text().splitlines())
    triples = [tuple(line.split("\t")) for line in _text(kb / "triples.tsv.gz").splitlines()]
    config = {
        "corpus": {"paths": str(data / "simplewiki")},
        "kb": {
            "triples": "triples.tsv",
            "entities": str(kb / "entity2wikidata.json.gz"),
            "relations": str(kb / "relations.tsv"),
        },
    } | ({} if checker else {"checker": {"model": "none"}})
    return Task(
        config, (0.9, 0.8) if checker else (0.8,), _hide(triples, names, folder, salt, share), False
    )


def redocred(data: Path, folder: Path, salt: str) -> Task:
    corpus, relations = data / "redocred/dev_revised.json.gz", data / "redocred/rel_info.json"
    triples = [
        (f"{document['title']}#{label['h']}", label["r"], f"{document['title']}#{label['t']}")
        for document in json.loads(_text(corpus))
        for label in document["labels"]
    ]
    kb = {"triples": "triples.tsv", "entities": str(corpus), "relations": str(relations)}
    hidden = _hide(triples, json.loads(relations.read_text()), folder, salt, 0.5)
    return Task({"corpus": {"paths": str(corpus)}, "kb": kb}, (0.8, 0.6), hidden, True)


def bc5cdr(data: Path, folder: Path, salt: str) -> Task:
    """The test abstracts are a further corpus. With the salt `dev`, the development ones are."""
    splits = ["Training", "Development", *(["Test"] if salt != "dev" else [])]
    *known, test = (str(data / f"bc5cdr/CDR_{split}Set.PubTator.txt.gz") for split in splits)
    rows = (line.split("\t") for line in _text(Path(test)).splitlines())
    hidden = {(row[2], "induces", row[3]) for row in rows if row[1:2] == ["CID"]}
    config = {
        "corpus": {"paths": known},
        "kb": {
            "triples": known,
            "entities": known,
            "relations": str(CONF / "bc5cdr-relations.tsv"),
        },
        "score": {"corpora": {"test": {"paths": test}}},
    }
    return Task(config, (0.8, 0.6), hidden, True, "test")


def wikinews(data: Path, folder: Path, salt: str) -> Task:
    """A small KB of names. Nothing is hidden: it lacks enough."""
    config = {
        "corpus": {"paths": str(data / "wikinews")},
        "kb": {"triples": str(data / "newskb/triples.tsv")},
        "linker": {"discover": True},
        "relations": {"acquired": {"phrase": "{head} bought {tail}."}},
    }
    return Task(config, (0.8,), set(), False)


def simplewiki_discovering(data: Path, folder: Path, salt: str) -> Task:
    task = simplewiki(data, folder, salt, share=0)
    return Task(task.config | {"linker": {"discover": True}}, (0.8,), set(), False)


def simplewiki_phrases(data: Path, folder: Path, salt: str) -> Task:
    """A quarter is hidden, and ten relations have a phrase in place of their triples."""
    task = simplewiki(data, folder, salt, share=0.25)
    lines = (data / "fb15k237/phrases.tsv").read_text().splitlines()
    phrases = dict(random.Random(salt).sample([line.split("\t") for line in lines], 10))
    listed = (
        line.split("\t") for line in Path(task.config["kb"]["relations"]).read_text().splitlines()
    )
    dropped = {relation for relation, name in listed if name in phrases}
    rows = (folder / "triples.tsv").read_text().splitlines()
    _save(folder / "fewer.tsv", "\n".join(row for row in rows if row.split("\t")[1] not in dropped))
    kb = task.config["kb"] | {"triples": "fewer.tsv"}
    relations = {name: {"phrase": phrase} for name, phrase in phrases.items()}
    return task._replace(config=task.config | {"kb": kb, "relations": relations}, precisions=(0.8,))


TASKS: dict[str, Callable[[Path, Path, str], Task]] = {
    "simplewiki": partial(simplewiki, share=0.25),
    "simplewiki-three-quarters": partial(simplewiki, share=0.75),
    "simplewiki-no-checker": partial(simplewiki, share=0.25, checker=False),
    "simplewiki-discovering": simplewiki_discovering,
    "simplewiki-phrases": simplewiki_phrases,
    "redocred": redocred,
    "bc5cdr": bc5cdr,
    "wikinews": wikinews,
}


def _hide(triples: list, names: dict[str, str], folder: Path, salt: str, share: float) -> set[Fact]:
    """By a hash of the unordered pair. The rest go to `triples.tsv`."""
    kept, hidden = ["head\trelation\ttail"], set()
    for head, relation, tail in triples:
        digest = hashlib.sha256("\0".join([salt, *sorted((head, tail))]).encode()).digest()
        if int.from_bytes(digest[:8]) / 2**64 >= share:
            kept.append(f"{head}\t{relation}\t{tail}")
        elif relation in names:
            hidden.add((head, names[relation], tail))
    _save(folder / "triples.tsv", "\n".join(kept))
    return hidden


def _save(file: Path, text: str) -> None:
    """An unchanged file keeps its time, so that it is not read again."""
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


def _text(file: Path) -> str:
    return gzip.decompress(file.read_bytes()).decode()
