"""RDF's ways of writing a value, which SPARQL results bring into tables too."""

import re
from urllib.parse import unquote

from relpipe.formats import skipped

_LITERAL = re.compile(r'"((?:[^"\\]|\\.)*+)"(?:@([A-Za-z][A-Za-z\d-]*)|(\^\^\S+))?', re.DOTALL)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_SAME_AS = {"http://www.w3.org/2002/07/owl#sameAs", "owl:sameAs"}


def literal(cell: str) -> tuple[str, str | None] | None:
    """The text and language of a cell such as `"Lima"@en`, or None if the cell is no literal."""
    found = _LITERAL.fullmatch(cell)
    # Quotes alone may be part of a name, as in `"Heroes"`.
    if not found or not (found[2] or found[3] or '\\"' in found[1]):
        return None
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), found[1]), found[2]


def is_in_language(tag: str | None, language: str) -> bool:
    """`en-GB` is `en`. Wikidata's `mul`, like no tag at all, stands for every language."""
    if tag is None or tag in (language, "mul"):
        return True
    tag, language = tag.lower(), language.lower()
    return f"{tag}-".startswith(f"{language}-") or language.startswith(f"{tag}-")


def no_fact(relation: str, tail: str) -> str | None:
    """Why a statement with these ids is no fact, or None if it is one."""
    if relation in _SAME_AS:
        return skipped.SAME_AS
    if "/.well-known/genid/" in tail:  # Wikidata's "unknown value"
        return skipped.UNKNOWN_VALUE
    return skipped.LITERAL if tail.startswith('"') and literal(tail) else None


def page_title(written: str | None) -> str | None:
    """From a title or the article's address."""
    if written and "/wiki/" in written:
        return unquote(written.partition("/wiki/")[2].removesuffix(">")).replace("_", " ")
    return written
