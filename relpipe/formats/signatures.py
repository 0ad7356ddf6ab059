"""What shows a file's format: its suffix, or a start that no other format has."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any

import orjson

from relpipe.formats.files import File
from relpipe.formats.headings import plain
from relpipe.formats.streams import opening, suffix

_TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst")
_HTML_IN_TEXT = ("p", "div", "span", "a", "b", "i", "br", "img", "h1", "h2", "h3", "center")
_RECORD_LINE = re.compile(r"(?m)^[ \t]*+[^#\s].*")
_JSON_KEY = re.compile(r'"(\w++)"\s*:')
_XML_ROOT = re.compile(
    r"(?:<\?[^>]*+>\s*|<!--.*?-->\s*|(?i:<!DOCTYPE)(?:[^>\[]|\[[^\]]*+\])*+>\s*)*+"
    r"<([A-Za-z][\w.:-]*+)[\s>/](?<!:/)",
    re.DOTALL,
)


class Clues:
    def __init__(self, file: File) -> None:
        self.file = file
        self.start = "" if file.is_delta else opening(file)
        self.suffix = "" if file.is_delta else suffix(file)

    def is_named(self, *suffixes: str) -> bool:
        return self.suffix in suffixes

    @cached_property
    def lines(self) -> list[str]:
        """The first lines that are neither empty nor comments."""
        lines = [found[0] for found in islice(_RECORD_LINE.finditer(self.start), 21)]
        may_be_cut = len(self.start) > 10_000 and len(lines) > 1
        return lines[: min(20, len(lines) - may_be_cut)]

    @cached_property
    def json_keys(self) -> set[str]:
        """The keys near the start, at any depth and in lower case."""
        keys = set(_JSON_KEY.findall(self.start)) if is_json(self) else ()
        return {key.lower() for key in keys}

    @cached_property
    def xml_root(self) -> str | None:
        """The name of the first element, if the file is XML or HTML."""
        found = _XML_ROOT.match(self.start)
        if not found:
            return None
        is_declared = self.start.startswith(("<?xml", "<!DOCTYPE", "<!doctype", "<html", "<HTML"))
        # A text may open with some HTML, and YAGO's ids look like tags.
        is_text = self.is_named(*_TEXT_SUFFIXES) and found[1].lower() in _HTML_IN_TEXT
        is_closed = "</" in self.start and not is_text
        return found[1] if is_declared or is_closed or self.is_named(".xml") else None


Test = Callable[[Clues], Any]


def named(*suffixes: str) -> Test:
    return lambda clues: clues.is_named(*suffixes)


def opens(pattern: str) -> Test:
    return lambda clues: re.match(pattern, clues.start, re.IGNORECASE)


def has_keys(*keys: str) -> Test:
    return lambda clues: clues.json_keys.issuperset(key.lower() for key in keys)


def has_root(*names: str) -> Test:
    return lambda clues: (clues.xml_root or "").rpartition(":")[2].lower() in names


def is_html(clues: Clues) -> Any:
    return clues.is_named(".html", ".htm", ".xhtml") or has_root("html", "head", "body")(clues)


def is_json(clues: Clues) -> Any:
    """By its name too, so that a stray line at the top rejects only itself."""
    is_object_or_array = re.match(r'\{\s*["}]|\[\s*([{\]]|\[\s*["\[])', clues.start)
    return is_object_or_array or clues.is_named(".json", ".jsonl", ".ndjson")


def is_json_map(clues: Clues) -> bool:
    """One object keyed by ids, as against a record to a line."""
    if not clues.start.startswith("{") or clues.is_named(".jsonl", ".ndjson"):
        return False
    first, _, rest = clues.start.partition("\n")
    try:
        if rest.strip() and isinstance(orjson.loads(first.rstrip(", ")), dict):
            return False
    except orjson.JSONDecodeError:
        pass
    keys = ["id", "entity_id", "concept_id", "relation", *map(str, clues.file.columns.values())]
    own_key = "|".join(map(re.escape, keys))
    return not re.match(rf'(?i)\{{[^{{]*"({own_key})"\s*:\s*[^\s{{]', clues.start)


def is_wikidata(clues: Clues) -> Any:
    is_item = clues.json_keys & {"labels", "claims"} and re.search(
        r'"type"\s*:\s*"(item|property)"', clues.start
    )
    return is_item or "mainsnak" in clues.json_keys


def is_turtle(clues: Clues) -> Any:
    if clues.is_named(".nt"):
        return False
    # DBpedia's .ttl files are really N-Triples, where a bad line rejects only itself.
    has_directive = clues.lines and re.match(r"(?i)\s*@?(prefix\s+\S*:|base)\s*<", clues.lines[0])
    are_whole = (
        clues.lines and all(map(_is_statement, clues.lines)) and "@prefix" not in clues.start
    )
    return has_directive or (clues.is_named(".ttl", ".n3") and not are_whole)


def is_n_triples(clues: Clues) -> Any:
    return clues.is_named(".nt", ".ttl", ".n3") or (clues.lines and _is_statement(clues.lines[0]))


def is_obo(clues: Clues) -> Any:
    return clues.is_named(".obo") or clues.start.startswith(("format-version:", "[Term]\n"))


def is_pubtator(clues: Clues) -> Any:
    return re.match(r"[^\s|]+\|t\|", clues.start)


def is_pubtator_relations(clues: Clues) -> bool:
    """A PubMed id, a relation in words, and two ids with digits in them."""
    row = re.compile(r"\d+\t[A-Za-z][^\t\d]*(\t(?=[^\t]*\d)[^\t]++){2}(\t[^\t]*)?")
    is_by_position = any(column in clues.file.columns for column in ("head", "relation", "tail"))
    return bool(clues.lines) and not is_by_position and all(map(row.fullmatch, clues.lines))


def has_entity_tags(clues: Clues) -> bool:
    return any("<e1>" in line.lower() for line in clues.lines[:9])


def is_nyt(clues: Clues) -> bool:
    """A row has the end mark, or Freebase's ids, or two names that recur in its sentence."""
    for line in clues.lines:
        cells = line.lower().replace("_", " ").split("\t")
        has_names = len(cells) >= 6 and all(name and name in cells[5] for name in cells[2:4])
        if has_names or "###END###" in line or re.match(r"((m\.0|/m/0|/guid/)\w+\s+){2}", line):
            return True
    return False


def is_table(*headings: str) -> Test:
    """By its suffix, by a header with one of `headings`, or as the config chooses its columns."""

    def test(clues: Clues) -> Any:
        if clues.is_named(".csv", ".tsv", ".tab") or clues.file.columns:
            return True
        for line in clues.lines[:5]:
            if not any(heading in line.lower() for heading in headings):
                continue
            cells = re.split(r"[\t,;|]", line)
            is_header = len(cells) > 1 and all(re.fullmatch(r'(\S[\w "]{0,29})?', c) for c in cells)
            if is_header and any(plain(cell) in headings for cell in cells):
                return True
        return len(clues.lines) > 1 and all(re.match(r"\S+\t\S", line) for line in clues.lines)

    return test


def is_kb_table(clues: Clues) -> bool:
    """KBs' tables have all kinds of suffix, so their reader checks the columns instead."""
    return not clues.is_named(".owl", ".rdf", ".jsonld", ".nq", ".trig", ".pdf", ".docx", ".tar")


def is_plain_text(clues: Clues) -> bool:
    return clues.is_named(*_TEXT_SUFFIXES) or not clues.start


def is_binary(clues: Clues) -> bool:
    """UTF-16 counts too, as read byte by byte every other character of it is null."""
    return clues.start.count("\0") > len(clues.start) / 4


def _is_statement(line: str) -> Any:
    return re.match(r"\s*(<\S+>|_:\S+)\s+<\S+>\s+\S.*\.\s*+$", line)
