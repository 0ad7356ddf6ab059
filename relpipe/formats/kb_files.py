"""The files of the config's `kb` section."""

from relpipe.config import Kb
from relpipe.errors import UserError
from relpipe.formats.files import File, find_files
from relpipe.formats.readers import read_file
from relpipe.formats.records import Reject, Relation


def kb_files(kb: Kb, key: str) -> list[File]:
    return find_files(getattr(kb, key) or [], f"kb.{key}", kb.columns, kb.language)


def read_relations(kb: Kb) -> list[Relation]:
    """Those to extract. A slip here would silently change every label, so it stops the run."""
    relations: dict[str, Relation] = {}
    for file in find_files([kb.relations] if kb.relations else [], "kb.relations"):
        for row in read_file(file, Relation):
            if isinstance(row, Reject):
                raise UserError(f"{file.uri} line {row.line}: {row.reason}")
            if relations.setdefault(row.relation, row)[1:] != row[1:]:
                raise UserError(f"{file.uri} line {row.line}: {row.relation} is listed in two ways")
    if kb.relations and not relations:
        raise UserError(f"kb.relations: {kb.relations} lists no relation")
    return list(relations.values())
