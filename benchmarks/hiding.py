"""Configs whose KB lacks facts that are known, so that finding them can be measured."""

import gzip
import hashlib
import json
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
    triples = data / "newskb/triples.tsv"
    names = {
        name for line in triples.read_text().splitlines()[1:] for name in line.split("\t")[0::2]
    }
    (folder / "entities.tsv").write_text(
        "id\tname\n" + "".join(f"{n}\t{n}\n" for n in sorted(names))
    )
    kb = {"triples": str(triples), "entities": "entities.tsv"}
    return Task({"corpus": {"paths": str(data / "wikinews")}, "kb": kb}, (0.8,), set(), False)


TASKS: dict[str, Callable[[Path, Path, str], Task]] = {
    "simplewiki": partial(simplewiki, share=0.25),
    "simplewiki-three-quarters": partial(simplewiki, share=0.75),
    "simplewiki-no-checker": partial(simplewiki, share=0.25, checker=False),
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
    file, text = folder / "triples.tsv", "\n".join(kept)
    if not file.exists() or file.read_text() != text:
        file.write_text(text)
    return hidden


def _text(file: Path) -> str:
    return gzip.decompress(file.read_bytes()).decode()
