"""Which reader a file gets. A new format is one new file and one line here."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from relpipe.errors import UserError
from relpipe.formats import (
    aligned,
    annotation_exports,
    brat,
    columnar,
    conll_u,
    delimited,
    docred,
    obo,
    plain_text,
    pubmed,
    pubtator,
    rdf,
    rdf_syntax,
    semeval,
    spreadsheets,
    tabular,
    web_page,
    wikidata,
    wikiextractor,
)
from relpipe.formats import signatures as sign
from relpipe.formats.fields import Fields
from relpipe.formats.files import File, is_table
from relpipe.formats.records import (
    Document,
    Entity,
    Instance,
    Marked,
    Relation,
    Triple,
    Verdict,
    label,
)
from relpipe.formats.streams import wrong_encoding

Reader = Callable[[File], Iterator[Any]]


class Format(NamedTuple):
    name: str
    fits: sign.Test
    readers: dict[type, Reader]
    container: tabular.Container | None = None  # if its records are rows of named columns

    def read(self, file: File, record: type) -> Iterator[Any]:
        """The file's records, and a `Reject` for each that cannot be used."""
        try:
            records = self.readers[record](file)
            yield from _with_own_na(records, file) if file.na_labels else records
        except UserError as error:
            choice = f"; {file.key('format')} names another" if _has_format_key(file) else ""
            raise UserError(f"{error} (read as {self.name}{choice})") from None

    def first_row(self, file: File, record: type) -> Fields | None:
        """It tells which header and columns the file is read with."""
        if not self.container:
            return None
        rows = islice(self.container(file, tabular.columns_for(record, file)), 100)
        return next((row for row in rows if isinstance(row, Fields)), None)


def _table(name: str, fits: sign.Test, container: tabular.Container, *records: type) -> Format:
    readers: dict[type, Reader] = {
        record: partial(tabular.read, container, record) for record in records or tabular.COLUMNS
    }
    return Format(name, fits, readers, container)


def _kb(module: Any) -> dict[type, Reader]:
    return {Triple: module.read_triples, Entity: module.read_entities}


def _sentences(read: Callable[[File, bool], Iterator[Any]]) -> dict[type, Reader]:
    return {Instance: lambda file: read(file, True), Marked: lambda file: read(file, False)}


def _rdf(parse: Reader) -> dict[type, Reader]:
    return {
        Triple: lambda file: rdf.triples(parse(file)),
        Entity: lambda file: rdf.entities(parse(file), file.language),
    }


_CATALOG = _table("catalog", lambda clues: is_table(clues.file.uri), columnar.read_fetched)
_BINARY_FORMATS = [
    _table("delta", lambda clues: clues.file.is_delta, columnar.read_delta),
    _table("parquet", lambda clues: clues.start.startswith("PAR1\x15"), columnar.read_parquet),
    _table("workbook", sign.named(*spreadsheets.SUFFIXES), spreadsheets.read_rows),
]
_MARKUP_FORMATS = [
    Format(
        "wikiextractor", sign.opens(r"(.*\n){0,5}<doc\s"), {Document: wikiextractor.read_documents}
    ),
    Format("html", sign.is_html, {Document: web_page.read_documents}),
    Format("pubmed", sign.has_root("pubmedarticleset"), {Document: pubmed.read_documents}),
    Format("rdfxml", sign.has_root("rdf"), _rdf(rdf_syntax.rdf_xml)),
]
_TEXT_FORMATS = [
    Format("pubtator", sign.is_pubtator, {Document: pubtator.read_documents} | _kb(pubtator)),
    Format("pubtator", sign.is_pubtator_relations, {Triple: pubtator.read_triples}),
    Format(
        "conllu",
        sign.opens(r"(#.*\n\s*)*1(-\d+)?(\t[^\t\n]+){9}\n"),
        {Document: conll_u.read_documents},
    ),
    Format("obo", sign.is_obo, _kb(obo)),
    Format("turtle", sign.is_turtle, _rdf(rdf_syntax.turtle)),
    Format("ntriples", sign.is_n_triples, _rdf(rdf_syntax.n_triples)),
    Format("docred", sign.has_keys("vertexSet"), {Document: docred.read_documents} | _kb(docred)),
    Format("wikidata", sign.is_wikidata, _kb(wikidata)),
    Format("tacred", sign.has_keys("subj_start"), {Instance: aligned.read_tacred}),
    Format(
        "doccano",
        sign.has_keys("entities", "relations", "start_offset"),
        {Instance: annotation_exports.read_doccano},
    ),
    Format(
        "label-studio",
        sign.has_keys("annotations", "data"),
        {Instance: annotation_exports.read_label_studio},
    ),
    Format("fewrel", sign.opens(r'\{\s*"[^"]+"\s*:\s*\[\s*\{'), {Instance: aligned.read_fewrel}),
    Format(
        "opennre-legacy", sign.has_keys("head", "word"), {Instance: aligned.read_legacy_opennre}
    ),
    Format("opennre", sign.has_keys("h", "t"), _sentences(aligned.read_opennre)),
    _table("json", sign.is_json_map, tabular.json_map, Entity, Relation),
    _table("jsonl", sign.is_json, tabular.json_rows),
    Format("brat", sign.named(".ann"), {Instance: brat.read_instances}),
    Format("semeval", sign.has_entity_tags, _sentences(semeval.read_instances)),
    Format("nyt", sign.is_nyt, {Instance: aligned.read_nyt}),
    _table("delimited", sign.is_table("text", "sentence"), delimited.read_rows, Document, Instance),
    _table("delimited", sign.is_kb_table, delimited.read_rows, Triple, Entity, Relation, Verdict),
    Format("text", sign.is_plain_text, {Document: plain_text.read_documents}),
]
FORMATS = [*_BINARY_FORMATS, *_MARKUP_FORMATS, *_TEXT_FORMATS]
"""A file gets the first that fits it and gives the records wanted."""

_OTHER_NAMES = {"csv": "delimited", "tsv": "delimited", "deepke": "delimited", "gids": "nyt"}
_OTHER_NAMES |= {"json": "jsonl", "owl": "rdfxml"}


def named_format(record: type, name: str) -> Format:
    formats = _formats_for(record)
    found = formats.get(name) or formats.get(_OTHER_NAMES.get(name, ""))
    if not found:
        raise UserError(
            f"no format {name} for {record.__name__.lower()} files; use {', '.join(formats)}"
        )
    return found


def format_of(file: File, record: type, name: str | None = None) -> Format:
    """The format that `name` gives, or else the one that the file shows. There is no default."""
    if is_table(file.uri):
        return _CATALOG
    if name := "parquet" if file.table_columns else name:
        return named_format(record, name)
    clues = sign.Clues(file)

    def first_of(formats: list[Format]) -> Format | None:
        return next((each for each in formats if record in each.readers and each.fits(clues)), None)

    if found := first_of(_BINARY_FORMATS):
        return found
    if sign.is_binary(clues):
        raise UserError(f"{file.uri}: {wrong_encoding(file)}")
    if found := first_of(_MARKUP_FORMATS if clues.xml_root else _MARKUP_FORMATS + _TEXT_FORMATS):
        return found
    choices = ", ".join(_formats_for(record))
    if clues.xml_root:
        raise UserError(
            f"{file.uri}: XML with the root <{clues.xml_root}> cannot be read; convert it to one "
            f"of these formats, which {file.key('format')} can name: {choices}"
        )
    raise UserError(
        f"{file.uri}: neither its suffix nor its start shows its format; "
        f"set {file.key('format')} to one of {choices}"
    )


def holds_marked_sentences(file: File, name: str | None = None) -> bool:
    """Whether a file to score has sentences with their pair marked, as against documents."""
    if is_table(file.uri):
        return False
    if name or file.is_delta:
        return name in _formats_for(Marked)
    clues = sign.Clues(file)
    return bool(
        (sign.has_keys("h", "t", "pos") if sign.is_json(clues) else sign.has_entity_tags)(clues)
    )


def read_file(file: File, record: type, format_name: str | None = None) -> Iterator[Any]:
    return format_of(file, record, format_name).read(file, record)


def _formats_for(record: type) -> dict[str, Format]:
    return {each.name: each for each in FORMATS if record in each.readers}


def _has_format_key(file: File) -> bool:
    return file.section not in ("", "kb.relations") and not is_table(file.uri)


def _with_own_na(records: Iterator[Any], file: File) -> Iterator[Any]:
    for each in records:
        if isinstance(each, Instance) and each.relation:
            relation = label(each.relation, tuple(file.na_labels))
            each = each._replace(relation=relation, label=each.label or each.relation)
        yield each
