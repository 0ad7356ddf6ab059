"""What a column's heading says, including the markers of Neo4j's import files."""

import re
from functools import lru_cache

_NEO4J_ROLE = re.compile(
    r"(?P<name>[^:]*):(?P<role>(?i:ID|START_ID|END_ID)|LABEL|TYPE|(?<=^:)(?i:LABEL|TYPE))"
    r"(\((?P<space>[^()]*)\))?(\{.*\})?"
)
_NEO4J_COLUMNS = {
    "ID": "id",
    "START_ID": "head",
    "END_ID": "tail",
    "LABEL": "types",
    "TYPE": "relation",
}
_NEO4J_DATATYPE = re.compile(r"(?i):(string|int|long|float|double|boolean)(\[\])?$")


@lru_cache(1024)
def meanings(heading: str) -> tuple[str, ...]:
    """The names that a heading answers to. `name:ID` is both `name` and `id`."""
    if ":" not in heading:
        return (plain(heading),)
    if neo4j := _NEO4J_ROLE.fullmatch(heading):
        # Not plain(heading): :LABEL is a type, and a column called label is a name.
        return _NEO4J_COLUMNS[neo4j["role"].upper()], plain(neo4j["name"]), heading.lower()
    return plain(heading), plain(_NEO4J_DATATYPE.sub("", heading))


@lru_cache(1024)
def plain(heading: str) -> str:
    """Letter case, spaces and punctuation do not tell headings apart."""
    return re.sub(r"[\W_]", "", heading.lower())


@lru_cache(1024)
def list_separator(heading: str) -> str:
    if heading.endswith("[]") or _NEO4J_ROLE.fullmatch(heading):
        return ";"
    return ", " if plain(heading).endswith("altlabel") else "|"  # Wikidata's label service


def id_space(heading: str) -> str | None:
    """`Person` in `:ID(Person)`. Neo4j's ids are unique only within such a space."""
    neo4j = _NEO4J_ROLE.fullmatch(heading)
    return neo4j["space"] if neo4j else None
