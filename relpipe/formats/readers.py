"""Which reader a file gets. A new format is one new file and one line here."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from relpipe.errors import UserError
from relpipe.formats import (
    aligned,
    columnar,
    conll_u,
    delimited,
    docred,
    plain_text,
    pubtator,
    rdf,
    semeval,
    spreadsheets,
    tabular,
    wikidata,
    wikiextractor,
)
from relpipe.formats.files import File
from relpipe.formats.records import (
    Document,
    Entity,
    Instance,
    Marked,
    Reject,
    Relation,
    Triple,
    Verdict,
)
from relpipe.formats.streams import opening

Reader = Callable[[File], Iterator[Any]]


class Format(NamedTuple):
    name: str
    fits: Callable[[File, str], Any]  # given the file and its first characters
    readers: dict[type, Reader]


def _opens(pattern: str) -> Callable[[File, str], Any]:
    return lambda file, start: re.match(pattern, start, re.IGNORECASE)


def _has_key(key: str) -> Callable[[File, str], Any]:
    return _opens(rf'[\[{{][\s\S]*?(?<!\\)"{key}"\s*:')


def _named(*suffixes: str) -> Callable[[File, str], Any]:
    return lambda file, start: set(suffixes) & set(file.suffixes[-2:])


def _rows(container: Any, *records: type) -> dict[type, Reader]:
    return {
        record: partial(tabular.read, container, record) for record in records or tabular.COLUMNS
    }


def _kb(module: Any) -> dict[type, Reader]:
    return {Triple: module.read_triples, Entity: module.read_entities}


def _sentences(read: Callable[[File, bool], Iterator[Any]]) -> dict[type, Reader]:
    return {Instance: lambda file: read(file, True), Marked: lambda file: read(file, False)}


def _rdf(parse: Reader) -> dict[type, Reader]:
    return {
        Triple: lambda file: rdf.triples(parse(file), file),
        Entity: lambda file: rdf.entities(parse(file), file),
    }


def _is_turtle(file: File, start: str) -> Any:
    # DBpedia's .ttl files are really N-Triples, which is the more forgiving to read.
    has_directive = ".nt" not in file.suffixes and re.match(
        r"(?i)(#.*\n\s*)*@?(prefix\s+\S*:|base)\s*<", start
    )
    statements = [line for line in start.splitlines()[:-1] if line.strip()[:1] not in ("", "#")]
    whole = all(re.match(r"(<|_:)\S+\s+<\S+>\s+\S.*\.\s*$", line) for line in statements)
    return has_directive or (".ttl" in file.suffixes and not (statements and whole))


def _is_n_triples(file: File, start: str) -> Any:
    return _named(".nt", ".ttl")(file, start) or re.match(
        r"(#.*\n\s*)*(<\S+>|_:\S+)\s+<\S+>\s+\S.*\.\s*\n", start
    )


def _is_json(file: File, start: str) -> Any:
    """By its name too, so that one stray line at the top does not make it plain text."""
    return _named(".json", ".jsonl", ".ndjson")(file, start) or re.match(r"\{|\[\s*[{\[\]]", start)


def _has_entity_tags(file: File, start: str) -> Any:
    return re.match(r"(?i)(.*\n){0,8}.*<e1>", start.replace("\r", "\n"))


def _is_json_map(file: File, start: str) -> Any:
    """One object keyed by ids, as against an object a line that has an id among its keys."""
    own_key = "|".join(map(re.escape, ["id", "entity_id", "relation", *file.columns.values()]))
    return start.startswith("{") and not re.match(
        rf'(?i)\{{[^{{]*"({own_key})"\s*:\s*[^\s{{]', start
    )


def _is_table_of_documents(file: File, start: str) -> Any:
    header = re.match(r'(?i)([\w "]{1,30}[\t,;|])+"?text"?([\t,;|][\w "]{1,30})*\r?\n', start)
    return _named(".csv", ".tsv", ".tab")(file, start) or header or file.columns


FORMATS = [
    Format("delta", lambda file, start: file.is_delta, _rows(columnar.read_delta)),
    Format(
        "parquet", lambda file, start: start.startswith("PAR1\x15"), _rows(columnar.read_parquet)
    ),
    Format("workbook", _named(*spreadsheets.SUFFIXES), _rows(spreadsheets.read_rows)),
    Format("wikiextractor", _opens(r"(.*\n){0,5}<doc\s"), {Document: wikiextractor.read_documents}),
    Format(
        "pubtator", _opens(r"[^\s|]+\|t\|"), {Document: pubtator.read_documents} | _kb(pubtator)
    ),
    Format(
        "conllu",
        _opens(r"(#.*\n\s*)*1(-\d+)?(\t[^\t\n]+){9}\n"),
        {Document: conll_u.read_documents},
    ),
    Format("turtle", _is_turtle, _rdf(rdf.turtle)),
    Format("ntriples", _is_n_triples, _rdf(rdf.n_triples)),
    Format("docred", _has_key("vertexSet"), {Document: docred.read_documents} | _kb(docred)),
    Format(
        "wikidata",
        _opens(r'[\[{][\s\S]*?"(type"\s*:\s*"(item|property)".*"labels|mainsnak)"'),
        _kb(wikidata),
    ),
    Format("tacred", _has_key("subj_start"), {Instance: aligned.read_tacred}),
    Format("fewrel", _opens(r'\{\s*"[^"]+"\s*:\s*\[\s*\{'), {Instance: aligned.read_fewrel}),
    Format("opennre-legacy", _has_key("word"), {Instance: aligned.read_legacy_opennre}),
    Format("opennre", _is_json, _sentences(aligned.read_opennre)),
    Format("semeval", _has_entity_tags, _sentences(semeval.read_instances)),
    Format("nyt", _opens(""), {Instance: aligned.read_nyt}),
    Format("json", _is_json_map, _rows(tabular.json_map, Entity, Relation)),
    Format("jsonl", _is_json, _rows(tabular.json_rows)),
    Format("delimited", _is_table_of_documents, _rows(delimited.read_rows, Document)),
    Format("delimited", _opens(""), _rows(delimited.read_rows, Triple, Entity, Relation, Verdict)),
    Format("text", _opens(""), {Document: plain_text.read_documents}),
]
"""A file gets the first that fits it and gives the records wanted."""

_OTHER_NAMES = {"csv": "delimited", "tsv": "delimited", "gids": "nyt", "json": "jsonl"}


def named_format(record: type, name: str) -> Format:
    formats = {each.name: each for each in FORMATS if record in each.readers}
    found = formats.get(name) or formats.get(_OTHER_NAMES.get(name, ""))
    if not found:
        raise UserError(
            f"no format {name} for {record.__name__.lower()} files; use {', '.join(formats)}"
        )
    return found


def format_of(file: File, record: type, name: str | None = None) -> Format:
    if name:
        return named_format(record, name)
    start = "" if file.is_delta else opening(file).replace("\r\n", "\n")
    return next(each for each in FORMATS if record in each.readers and each.fits(file, start))


def holds_marked_sentences(file: File, name: str | None = None) -> bool:
    """Whether a file to score has sentences with their pair marked, as against documents."""
    if name or file.is_delta:
        return any(each.name == name and Marked in each.readers for each in FORMATS)
    start = opening(file)
    if _is_json(file, start):
        return all(_has_key(key)(file, start) for key in ("h", "t", "pos"))
    return bool(_has_entity_tags(file, start))


def columns_of(file: File, record: type, format_name: str | None = None) -> dict[str, str]:
    """The file's own heading for each column that it has, if its format has columns."""
    reader = format_of(file, record, format_name).readers[record]
    if not isinstance(reader, partial):
        return {}
    rows = islice(reader.args[0](file, tabular.COLUMNS[record]), 100)
    return next((dict(row.headings) for row in rows if not isinstance(row, Reject)), {})


def read_file(file: File, record: type, format_name: str | None = None) -> Iterator[Any]:
    """The file's records of type `record`, and a `Reject` for each that cannot be used."""
    return format_of(file, record, format_name).readers[record](file)
