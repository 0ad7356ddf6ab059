"""Undoing what markup and typesetting do to a text, so that its names can be found."""

import html
import re
import unicodedata

from relpipe.text.markup import without_tags

TEXT_VERSION = 2  # Raise this when cleaning or splitting changes, so that lakes link again.

# Only with the semicolon: `html.unescape` alone would also change "&copy=1" in an address.
_HTML_ENTITY = re.compile(r"&(?:amp;)?(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
# A database dump writes a line break as \n. Before a small letter it may be LaTeX or a path.
_ESCAPED_BREAK = re.compile(r"(?<!\\)(?:\\r)?\\n(?![a-z])")
_SOFT_HYPHEN = re.compile("\xad(?:[ \t]*\n[ \t]*)?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LIGATURE_BYTES = b"\xef\xac"  # how each starts in UTF-8
_BROKEN_WORD = re.compile(r"\b(\w++)-[ \t]*\n[ \t]*(?=(\w+))")
_HAS_BROKEN_WORD = re.compile(r"-(?<=\w-)[ \t]*\n")
_SECOND_HALVES = frozenset(
    {"induced", "based", "related", "associated", "mediated", "treated", "dependent", "specific"}
    | {"resistant", "deficient", "binding", "linked", "owned", "born", "led", "free", "like"}
)
_SENTENCE_ENDS = (*'.!?:"”。', ".)")
_HAS_OPEN_LINE = re.compile(r'\n(?<![.!?:"”。]\n)(?<![.!?:"”。] \n)(?<=[^\n]{30}\n)[ \t]*\S')
_FIRST_WORD = re.compile(r"(The|A|An|It|He|She|They|We|This|These|There|Some|In|If)\s")
_LIST_ITEM = re.compile(r"[-*•#|]+\s|\d{1,3}[.)]\s")
_WRAP_WIDTHS = range(50, 200)
_SHORTEST_WRAPPED = 30  # if the next line shows it by starting with a small letter


def clean(text: str) -> str:
    """Prose with no tags, entities, ligatures, broken words or hard-wrapped lines."""
    text = without_tags(text)
    if "&" in text:
        text = _HTML_ENTITY.sub(lambda entity: html.unescape(html.unescape(entity[0])), text)
    if "\\" in text:
        text = _ESCAPED_BREAK.sub("\n", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        if _LIGATURE_BYTES in text.encode(errors="ignore"):  # far quicker than the pattern
            text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        if "\xad" in text:
            text = _SOFT_HYPHEN.sub("", text)
    if _HAS_BROKEN_WORD.search(text):
        text = _with_whole_words(text)
    return _unwrapped(text) if _HAS_OPEN_LINE.search(text) else text


def _with_whole_words(text: str) -> str:
    """`fibril-/lation` loses its hyphen, but `cocaine-/induced` and `Coca-/Cola` keep theirs."""
    elsewhere = set(re.findall(r"\w+(?:-\w+)?", _BROKEN_WORD.sub("_", text).lower()))

    def joined(found: re.Match[str]) -> str:
        left, right = found[1], found[2]
        if right in ("and", "or"):  # pre- and post-war
            return f"{left}- "
        is_compound = (
            not (left[-1].islower() and right[0].islower())
            or right in _SECOND_HALVES
            or f"{left}-{right}".lower() in elsewhere
            or (len(left) > 4 and left.lower() in elsewhere)
        )
        return f"{left}-" if is_compound and (left + right).lower() not in elsewhere else left

    return _BROKEN_WORD.sub(joined, text)


def _unwrapped(text: str) -> str:
    """Join the lines that stop mid-sentence. Headings and list items keep their line breaks."""
    lines = [line.rstrip() for line in text.split("\n")]
    pieces = [lines[-1]]
    # Going up, it is known whether the lines below run on to the end of a sentence.
    below, ends_sentence = lines[-1].lstrip(), _has_sentence_end(lines[-1])
    for line in reversed(lines[:-1]):
        is_open = not line.endswith(_SENTENCE_ENDS) and below and not _LIST_ITEM.match(below)
        is_full = len(line) in _WRAP_WIDTHS and len(below) < 1.3 * len(line)
        runs_on = is_full and ends_sentence and line[-1] != ")" and not _FIRST_WORD.match(below)
        if is_open and (runs_on or (len(line) >= _SHORTEST_WRAPPED and below[0].islower())):
            pieces[-1] = below
            pieces += [" ", line]
            ends_sentence = ends_sentence or _has_sentence_end(line)
        else:
            pieces += ["\n", line]
            ends_sentence = _has_sentence_end(line)
        below = line.lstrip()
    return "".join(reversed(pieces))


def _has_sentence_end(line: str) -> bool:
    return line.endswith(_SENTENCE_ENDS) or ". " in line
