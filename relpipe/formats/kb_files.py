"""The files of the config's `kb` section."""

from relpipe.config import Kb, KbInput
from relpipe.errors import UserError
from relpipe.formats.files import File, find_files
from relpipe.formats.readers import format_of
from relpipe.formats.records import Reject, Relation, is_na


def kb_files(kb: Kb, key: KbInput) -> list[File]:
    paths = getattr(kb, key) or []
    return find_files(
        [paths] if isinstance(paths, str) else paths,
        f"kb.{key}",
        {} if key == "relations" else kb.columns,
        section=f"kb.{key}",
        header=kb.header.get(key),
        encoding=kb.encoding.get(key, "utf-8"),
        language=kb.language,
        pair_relation=kb.pair_relation,
    )


def read_relations(kb: Kb) -> list[Relation]:
    """The relations to extract, with a row for each pair of types that one is listed with.

    A bad row stops the run, as it would change every label.
    """
    relations: dict[str, list[Relation]] = {}
    for file in kb_files(kb, "relations"):
        chosen = format_of(file, Relation)
        for row in chosen.read(file, Relation):
            place = f"{file.uri} line {row.line}"
            if isinstance(row, Reject):
                raise UserError(f"{place}: {row.reason} (read as {chosen.name})")
            rows = relations.setdefault(row.relation, [])
            first = rows[0] if rows else row
            if row.name != first.name or row.phrase not in (None, first.phrase):
                raise UserError(
                    f"{place}: {row.relation} has another name or phrase on line {first.line}"
                )
            if not is_na(row.relation) and all(row[3:5] != other[3:5] for other in rows):
                rows.append(row._replace(phrase=first.phrase))
    if kb.relations and not any(relations.values()):
        raise UserError(f"kb.relations: {kb.relations} lists no relation")
    return [row for rows in relations.values() for row in rows]
