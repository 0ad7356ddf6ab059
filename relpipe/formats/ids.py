"""The one spelling of an entity's or a relation's id, whichever format it comes from."""

import re
import unicodedata

WIKIDATA = "http://www.wikidata.org/"
FREEBASE = "http://rdf.freebase.com/ns/"

_BRACKETED_IRI = re.compile(r"<[A-Za-z][\w+.-]*:[^\s<>]*>")
_WIKIDATA_ID = re.compile(
    r"(?:https?://www\.wikidata\.org/(?:entity/|prop/direct/|wiki/(?:Property:)?)|wdt?:)([PQ]\d+)"
)
_FREEBASE_ID = re.compile(r"(?:ns:|fb:)?(m(?=\.0)|g(?=\.1))\.([0-9a-z_]+)")
# tmVar writes one variant as p|SUB|V|600|E.
_VARIANT_ID = re.compile(r"(?i)(tmVar:)?[a-z]?\|(SUB|DEL|INS|INDEL|DELINS|DUP|FS|Allele)\|")


def canonical_id(written: str) -> str:
    """Wikidata's and Freebase's IRIs become Q42 and /m/0abc. Other IRIs lose only their <>."""
    written = written.strip()
    if not written.isascii():
        written = unicodedata.normalize("NFC", written)
    if ":" not in written and written[1:2] != ".":
        return written
    if written[0] == "<" and _BRACKETED_IRI.fullmatch(written):
        written = written[1:-1]
    if wikidata := _WIKIDATA_ID.fullmatch(written):
        return wikidata[1]
    if written.startswith(FREEBASE):
        return "/" + written.removeprefix(FREEBASE).replace(".", "/")
    freebase = _FREEBASE_ID.fullmatch(written)
    return f"/{freebase[1]}/{freebase[2]}" if freebase else written


def listed_ids(written: str) -> list[str]:
    """A mention's ids: `D1|D2` is two, and `-1` is none."""
    is_one = "|" not in written or _VARIANT_ID.match(written)
    ids = map(canonical_id, [written] if is_one else written.split("|"))
    return [entity_id for entity_id in ids if entity_id not in ("", "-", "-1")]
