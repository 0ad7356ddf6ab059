"""Sentences that come with a pair and its relation: OpenNRE, TACRED, FewRel, NYT10 and GIDS."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from relpipe.formats.fields import Fields, parsed
from relpipe.formats.files import File
from relpipe.formats.ids import canonical_id
from relpipe.formats.json_objects import read_members, read_objects
from relpipe.formats.records import Instance, Reject, label
from relpipe.formats.spans import checked_span, find_pair, is_named
from relpipe.formats.streams import Line, read_lines
from relpipe.formats.tokenised import Tokenised

Argument = tuple[str, int, int]
"""An entity's id, and where the sentence names it."""


def read_opennre(file: File, needs_label: bool = True) -> Iterator[Instance | Reject]:
    return parsed(read_objects(file), partial(_opennre, needs_label=needs_label))


def read_legacy_opennre(file: File) -> Iterator[Instance | Reject]:
    return parsed(read_objects(file), _legacy_opennre)


def read_tacred(file: File) -> Iterator[Instance | Reject]:
    return parsed(read_objects(file), _tacred)


def read_fewrel(file: File) -> Iterator[Instance | Reject]:
    rows = ((relation, row) for relation, rows in read_members(file) for row in rows)
    return parsed(((place, *row) for place, row in enumerate(rows, 1)), _fewrel)


def read_nyt(file: File) -> Iterator[Instance | Reject]:
    return parsed(read_lines(file), _nyt)


def _opennre(row: Fields, needs_label: bool) -> Iterator[Instance]:
    fields = Fields(row.line, {key.lower(): value for key, value in row.values.items()})
    sentence = Tokenised(fields.values["token"]) if "token" in fields.values else None
    text = sentence.text if sentence else fields.text("text") or fields.required("token")

    def argument(key: str) -> Argument:
        given = Fields(0, {name.lower(): value for name, value in fields.values[key].items()})
        match given.values.get("pos"):
            case [int(first), int(stop)] if first >= 0 <= stop:
                pass
            case [first, stop] if re.fullmatch(r"\d+(\.0)? \d+(\.0)?", f"{first} {stop}"):
                first, stop = int(float(first)), int(float(stop))
            case _:
                raise ValueError(f'"{key}" needs a "pos" of [start, end)')
        # Some sets count the end inclusively, which shows where they give the name too.
        pieces, gap = (sentence.tokens, " ") if sentence else (text, "")
        name = given.text("name")
        is_exact = not name or is_named(gap.join(pieces[first:stop]), name)
        if name and not is_exact and is_named(gap.join(pieces[first : stop + 1]), name):
            stop += 1
        start, end = sentence.span(first, stop) if sentence else (first, stop)
        if not (sentence and is_exact):
            start, end = checked_span(text, start, end, name)
        return canonical_id(given.text("id") or name or text[start:end]), start, end

    pair = (*argument("h"), *argument("t"))
    relation = fields.required("relation") if needs_label else "NA"
    yield Instance(row.line, text, *pair, label(relation), fields.text("id"), relation)


def _legacy_opennre(fields: Fields) -> Iterator[Instance]:
    head, tail = (Fields(0, fields.values[key]) for key in ("head", "tail"))
    head_id, tail_id = (entity.text("id") or entity.required("word") for entity in (head, tail))
    text, relation = fields.required("sentence"), fields.required("relation")
    yield _by_name(
        fields.line, text, head_id, tail_id, head.required("word"), tail.required("word"), relation
    )


def _tacred(fields: Fields) -> Iterator[Instance]:
    """It has no ids, and a label holds for one sentence only, so each row is a bag of its own."""
    sentence = Tokenised(fields.values["token"])

    def argument(role: str) -> Argument:
        span = sentence.span(fields.values[f"{role}_start"], fields.values[f"{role}_end"] + 1)
        return f"{fields.required('id')}#{role}", *span

    pair, relation = (*argument("subj"), *argument("obj")), fields.required("relation")
    yield Instance(fields.line, sentence.text, *pair, label(relation), fields.text("id"), relation)


def _fewrel(row: tuple[int, str, dict[str, Any]]) -> Iterator[Instance]:
    place, relation, given = row
    sentence = Tokenised(given["tokens"])

    def argument(key: str) -> Argument:
        _, entity_id, (tokens, *_) = given[key]
        return str(entity_id), *sentence.span(tokens[0], tokens[-1] + 1)

    yield Instance(place, sentence.text, *argument("h"), *argument("t"), label(relation))


def _nyt(line: Line) -> Iterator[Instance]:
    """Head id, tail id, head, tail, relation and the sentence, with _ for the spaces in names."""
    if not line.text.strip():
        return
    cells = line.text.split("\t" if line.text.count("\t") >= 5 else None, 5)
    if len(cells) < 6:
        raise ValueError(
            f"expected 6 columns (two ids, two names, relation, text), found {len(cells)}"
        )
    head_id, tail_id, head, tail, relation, text = (cell.strip() for cell in cells)
    instance = _by_name(
        line.number, text.removesuffix("###END###").strip(), head_id, tail_id, head, tail, relation
    )
    yield instance._replace(text=instance.text.replace("_", " "))


def _by_name(
    line: int, text: str, head_id: str, tail_id: str, head: str, tail: str, relation: str
) -> Instance:
    head_span, tail_span = find_pair(text, head, tail)
    return Instance(
        line,
        text,
        canonical_id(head_id),
        *head_span,
        canonical_id(tail_id),
        *tail_span,
        label(relation),
        label=relation,
    )
