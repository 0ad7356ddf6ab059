"""The prose of an HTML page, or of a text that has some HTML in it."""

import html
import re
from collections.abc import Mapping

from lxml import etree

_HIDDEN = frozenset(
    {"script", "style", "noscript", "template", "svg", "iframe", "object", "title", "ref"}
    | {"nav", "menu", "aside", "footer", "select", "button", "dialog"}
)
_HIDDEN_ROLES = {"navigation", "menu", "menubar", "banner", "contentinfo", "complementary"}
_MENU_NAMES = {"nav", "navbar", "navigation", "menu", "sidebar", "breadcrumb", "breadcrumbs"}
_MENU_NAMES |= {"footer", "navbox", "toc", "mw-editsection", "reference"}
_BLOCKS = frozenset(
    {"p", "div", "section", "article", "main", "header", "blockquote", "pre", "address", "hr"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt", "dd", "figcaption"}
    | {"table", "caption", "tr", "td", "th", "details", "summary"}
)
# Only these show that a text has markup. Prose has `a < b` and `List<String>` too.
_SURE_TAG = (
    r"(?i:a\s+href=|br\s*/?{end}|templatestyles\s|img\s+(src|alt|class)=|p{end}"
    r"|/(a|p|div|span|b|i|em|strong|su[bp]|li|t[dh]|h[1-6]|ref|br|nav|body|html){end})"
)
_HAS_TAG = re.compile("<" + _SURE_TAG.format(end=">"))
_HAS_ESCAPED_TAG = re.compile("&lt;" + _SURE_TAG.format(end="&gt;"))
_ESCAPED_TAG = re.compile(r"&lt;/?[A-Za-z](?:[^&\n]|&(?![lg]t;))*+&gt;")
_BARE_BRACKET = re.compile(r"<(?!/?[A-Za-z][\w:-]*+(\s*/?|\s[^<>=]*+=[^<>]*+)>|!--|(?i:!doctype))")
_SPACES = re.compile(r"[ \t\r\n]+")
_BREAK = re.compile(r"\0[\0\s]*")


def page_prose(page: str) -> tuple[str | None, str]:
    """A page's title and text. The text is that of <main>, if the page has one."""
    prose = _parse(page, _Prose(keeps_lines=False))
    return " ".join("".join(prose.title).split()) or None, prose.text()


def without_tags(text: str) -> str:
    """Also takes out escaped tags, as WikiExtractor writes its links."""
    if "&" in text and _HAS_ESCAPED_TAG.search(text):
        text = _ESCAPED_TAG.sub(lambda tag: html.unescape(tag[0]), text)
    if "<" not in text or not _HAS_TAG.search(text):
        return text
    return _parse("<body>" + _BARE_BRACKET.sub("&lt;", text), _Prose(keeps_lines=True)).text()


def _parse(markup: str, prose: "_Prose") -> "_Prose":
    parser = etree.HTMLParser(target=prose, encoding="utf-8", huge_tree=True)
    parser.feed(markup.replace("\0", "").encode() or b" ")
    parser.close()
    return prose


class _Prose:
    """Takes the parser's events. No tree is built, so nesting has no limit."""

    def __init__(self, keeps_lines: bool) -> None:
        self.title: list[str] = []
        self._keeps_lines = keeps_lines  # outside blocks, where the text is not really HTML
        self._pieces: list[str] = []  # with a null character at each edge of a block
        self._main: list[str] = []
        # For each open element: its tag, and whether it is hidden, in a block, and in <main>.
        self._open = [("", False, False, False)]
        self._open_articles = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        _, is_hidden, is_in_block, is_in_main = self._open[-1]
        is_hidden = is_hidden or self._hides(tag, attributes)
        self._open.append(
            (tag, is_hidden, is_in_block or tag in _BLOCKS, is_in_main or tag == "main")
        )
        self._open_articles += tag in ("article", "main")
        if tag in _BLOCKS or tag == "br":
            self._add("\n" if tag == "br" else "\0")

    def end(self, tag: str) -> None:
        if tag in _BLOCKS:
            self._add("\0")
        self._open_articles -= tag in ("article", "main")
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        tag, _, is_in_block, _ = self._open[-1]
        if tag == "title" and not self._open[-2][1]:
            self.title.append(text)
        is_raw = tag == "pre" or (self._keeps_lines and not is_in_block)
        self._add(text if is_raw else _SPACES.sub(" ", text))

    def close(self) -> None:
        pass

    def text(self) -> str:
        blocks = _BREAK.split("".join(self._main or self._pieces))
        return "\n\n".join(filter(None, (re.sub("  +", " ", block).strip() for block in blocks)))

    def _add(self, text: str) -> None:
        _, is_hidden, _, is_in_main = self._open[-1]
        if not is_hidden:
            (self._main if is_in_main else self._pieces).append(text)

    def _hides(self, tag: str, attributes: Mapping[str, str]) -> bool:
        if tag in _HIDDEN or (tag == "header" and not self._open_articles):
            return True
        if not attributes or tag in ("html", "body", "main", "article"):
            return False
        names = f"{attributes.get('id', '')} {attributes.get('class', '')}".lower().split()
        return (
            "hidden" in attributes
            or attributes.get("role") in _HIDDEN_ROLES
            or "display:none" in attributes.get("style", "").replace(" ", "")
            or not _MENU_NAMES.isdisjoint(names)
        )
