"""SemEval-2010 Task 8: an id and a sentence with <e1> and <e2> tags, then a label and comment."""

import re
from collections.abc import Iterator
from functools import partial

from relpipe.formats.fields import parsed
from relpipe.formats.files import File
from relpipe.formats.ids import canonical_id
from relpipe.formats.records import Instance, Reject, label
from relpipe.formats.streams import Line, read_lines

_TAG = re.compile(r"</?e[12]>", re.IGNORECASE)
_SENTENCE = re.compile(r'\s*"?([^\s,;"<]+)"?(?:[\t,;]\s*| +(?="))(.*)')
_LABEL = re.compile(r"(?i:no relation)|[^\s()<>]+(\(e1,e2\)|\(e2,e1\))?")


def read_instances(file: File, needs_label: bool = True) -> Iterator[Instance | Reject]:
    return parsed(_records(file), partial(_instance, needs_label=needs_label))


def untagged(tagged: str) -> tuple[str, list[int]]:
    """The sentence without its tags, and where the two entities start and end in it."""
    places, removed = {}, 0
    for tag in _TAG.finditer(tagged):
        places[tag[0].lower()] = tag.start() - removed
        removed += len(tag[0])
    if len(places) != 4 or len(_TAG.findall(tagged)) != 4:
        raise ValueError("the sentence needs one <e1>…</e1> and one <e2>…</e2>")
    text = _TAG.sub("", tagged)
    for name in ("e1", "e2"):
        if not text[places[f"<{name}>"] : places[f"</{name}>"]].strip():
            raise ValueError(f"<{name}>…</{name}> holds no word")
    return text, [places[tag] for tag in ("<e1>", "</e1>", "<e2>", "</e2>")]


def _records(file: File) -> Iterator[tuple[int, str, str] | Reject]:
    """Each sentence with its line and its label. Empty lines and comments mean nothing."""
    sentence: Line | None = None
    for line in read_lines(file):
        text = line.text.strip(' \t,;"')
        if not text or text.lower().startswith("comment"):
            continue
        is_label = not _TAG.search(text) and not re.match(r'\d+\s+"', text)
        if sentence:
            yield sentence.number, sentence.text, text if is_label else ""
        elif is_label:
            yield Reject(line.number, "expected an id and a sentence with <e1> and <e2> tags")
        sentence = None if is_label else line
    if sentence:
        yield sentence.number, sentence.text, ""


def _instance(record: tuple[int, str, str], needs_label: bool) -> Iterator[Instance]:
    line, written, relation = record
    numbered = _SENTENCE.fullmatch(written)
    if not numbered:
        raise ValueError("expected an id, a tab and the sentence")
    tagged = numbered[2].strip()
    text, spans = untagged(tagged[1:-1] if tagged[:1] == tagged[-1:] == '"' else tagged)
    head, tail = ((canonical_id(text[a:b].lower()), a, b) for a, b in (spans[:2], spans[2:]))
    relation = re.sub(r"\s*\(.*", lambda way: "".join(way[0].lower().split()), relation)
    if needs_label and not _LABEL.fullmatch(relation):
        raise ValueError(
            "the next line must be its label, such as Cause-Effect(e1,e2) or Other"
            + (f", not {relation[:60]}" if relation else "")
        )
    yield Instance(line, text, *head, *tail, label(relation), numbered[1], relation)
