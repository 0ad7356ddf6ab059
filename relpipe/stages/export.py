"""Export: accepted facts, or the training bags, in other programs' formats."""

from pathlib import Path

from pyoxigraph import NamedNode

from relpipe.config import Config
from relpipe.curation.exports import DEFAULT_BASE, WRITERS, to_n_triples
from relpipe.curation.protection import require_replaceable
from relpipe.curation.selection import facts_with_evidence, require_scored
from relpipe.errors import UserError
from relpipe.lake.tables import Lake

_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".nt": "ntriples"}
_IN_FOLDER = {
    "neo4j": ("nodes.csv", "relationships.csv"),
    "opennre": ("rel2id.json", "train.jsonl", "valid.jsonl", "test.jsonl"),
}


def export(
    config: Config,
    path: Path,
    format: str | None = None,
    only_new: bool = False,
    base: str = DEFAULT_BASE,
) -> int:
    """Return the number of facts or rows. `neo4j` and `opennre` write a folder."""
    format = format or _BY_SUFFIX.get(path.suffix.lower())
    if format not in (*WRITERS, "opennre"):
        raise UserError(f"{path}: name a --format, or end the name with .csv, .jsonl or .nt")
    try:
        NamedNode(f"{base}entity/")
    except ValueError as error:
        raise UserError(f"--base {base} is no IRI: {error}") from None
    require_replaceable(config, path, *(path / name for name in _IN_FOLDER.get(format, ())))
    lake = Lake.upgraded(config.lake)
    if format == "opennre":
        from relpipe.curation.bag_export import to_opennre  # slow to import
        from relpipe.training.examples import Examples

        return to_opennre(Examples(lake, lake.version("examples")), path)
    require_scored(lake)
    chosen = "SELECT * FROM facts WHERE accepted" + (" AND NOT in_kb" if only_new else "")
    if format == "ntriples":
        return to_n_triples(facts_with_evidence(lake, chosen), path, base, config.kb)
    return WRITERS[format](facts_with_evidence(lake, chosen), path, base)
