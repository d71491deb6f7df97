"""Reading elements into lines of plain text, each with its place in a heading, list or table."""

import re
from dataclasses import dataclass, field
from typing import Any

from civi.words import count_words
from curation.extraction._superscripts import subscript, superscript
from curation.extraction.result import tidy
from curation.extraction.tree import Node

MAX_LIST_DEPTH = 8

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {"address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "div"}
_BLOCKS |= {"dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li"}
_BLOCKS |= {"main", "menu", "nav", "ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul", *_HEADINGS}
_SEPARATE = {"button", "label", "input", "select"}
_LONGEST_DATA_CELL = 1500
_LONGEST_SUPERSCRIPT = 20
# How an element's text starts when it is no part of the figure before it, as a linked footnote mark is not.
_APART_FROM_A_FIGURE = {"sup": re.compile(r"\d"), "a": re.compile(r"[0-9]"), "span": re.compile("[A-Z][a-z]")}
_RAISED_BY_CSS = re.compile(r"vertical-align: *super")


@dataclass
class _List:
    style: str  # "" for bullets.
    number: int = 0
    item_has_line: bool = False


@dataclass
class _Row:
    node: Node
    texts: list[str] = field(default_factory=list)
    cells: list[Any] = field(default_factory=list)


class Reader:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.structure: list[Any] = []
        self.anchors: list[Node] = []
        self.link_words = 0
        self._parts: list[str] = []
        self._lists: list[_List] = []
        self._heading: Node | None = None
        self._table: Node | None = None  # The table of data being read; tables used for layout are plain blocks.
        self._starts_table = False
        self._row: _Row | None = None
        self._cell: Node | None = None
        self._picture = ""
        self._preformatted = 0
        self._after_link = ""

    def read(self, top: Node) -> None:
        self._open(top)
        stack = [(top, iter(top.children))]
        while stack:
            node, children = stack[-1]
            child = next(children, None)
            if child is None:
                self._close(stack.pop()[0])
            elif isinstance(child, str):
                self._write(child, node)
            elif address := _protected_address(child):
                self._write(address, child)
            elif shifted := self._shifted_figure(child):
                self._write(shifted, child)
            elif not child.unseen and not child.dropped:
                self._open(child)
                stack.append((child, iter(child.children)))
            elif child.tag in _BLOCKS:
                self._break()
        self._break()

    def _write(self, text: str, node: Node) -> None:
        self._after_link = ""
        if node.in_link:
            self.link_words += count_words(text)
        first, *rest = text.split("\n") if self._preformatted else [text]
        self._parts.append(first)
        for line in rest:
            self._break()
            self._parts.append(line)

    def _open(self, node: Node) -> None:
        tag = node.tag
        if tag in _BLOCKS or tag == "br":
            self._break()
        elif self._would_run_on(node):
            self._parts.append(" ")
        if tag == "a" and node.get("href"):
            self.anchors.append(node)
        elif tag in ("ul", "ol", "menu"):
            style = node.get("type") if node.get("type") in ("a", "A", "i", "I") else _style_by_css(node)
            self._lists.append(_List(style if tag == "ol" else "", _number(node.get("start"), 1) - 1))
        elif tag == "li" and self._lists:
            current = self._lists[-1]
            current.number, current.item_has_line = _number(node.get("value"), current.number + 1), False
        elif tag == "pre":
            self._preformatted += 1
        elif tag == "table" and _holds_data(node):
            self._table, self._starts_table = node, True
        elif tag == "tr" and self._table and not self._row:
            self._row = _Row(node)
        elif tag in ("td", "th") and self._row and not self._cell:
            self._cell, self._picture = node, ""
        elif tag == "img":
            self._picture = node.get("alt")
        elif _level(node) and not self._heading and not self._cell:
            self._break()
            self._heading = node

    def _close(self, node: Node) -> None:
        if node is self._cell and self._row:
            # A tick or a cross is often all that a cell holds.
            self._row.texts.append(self._take() or tidy(self._picture))
            spans = [min(max(_number(node.get(name), 1), 1), 100) for name in ("colspan", "rowspan")]
            self._row.cells.append(node.tag if spans == [1, 1] else [node.tag, *spans])
            self._cell = None
        elif self._row and node is self._row.node:
            if any(self._row.texts):
                self._add("\t".join(self._row.texts), ["tr", int(self._starts_table), self._row.cells])
                self._starts_table = False
            self._row = None
        elif node is self._heading:
            self._add(self._take(), ["h", _level(node)])
            self._heading = None
        if node.tag in _BLOCKS:
            self._break()
        if node.tag in ("ul", "ol", "menu"):
            self._lists.pop()
        elif node.tag == "pre":
            self._preformatted -= 1
        elif node.tag in ("a", "button", "label"):
            self._after_link = node.get("href") or node.tag
        elif node is self._table:
            self._table = None

    def _shifted_figure(self, node: Node) -> str:
        """A superscript or subscript in characters that say so, or "" if it is neither or there are none."""
        is_raised = node.tag == "sup" or bool(_RAISED_BY_CSS.search(node.style))
        if not (is_raised or node.tag == "sub") or node.unseen or node.dropped or node.size > _LONGEST_SUPERSCRIPT:
            return ""
        text = node.text()
        shifted = superscript(text) if is_raised else subscript(text, "".join(self._parts[-1:]))
        ends_in_space = node.children and isinstance(last := node.children[-1], str) and last[-1:].isspace()
        return shifted + " " * bool(ends_in_space) if shifted != text else ""

    def _would_run_on(self, node: Node) -> bool:
        """`$50<sup>1a</sup>` is not $501a, and two links side by side are two phrases."""
        if node.tag in _SEPARATE:
            return not self._parts_end_with("(", "“", '"', "$")
        if node.tag == "a" and self._after_link:
            return self._after_link != node.get("href")
        if node.tag not in _APART_FROM_A_FIGURE or not self._parts_end_with(*"0123456789"):
            return False
        return bool(_APART_FROM_A_FIGURE[node.tag].match(node.text(8)))

    def _parts_end_with(self, *endings: str) -> bool:
        return bool(self._parts) and self._parts[-1].endswith(endings)

    def _break(self) -> None:
        if self._cell or self._heading:
            self._parts.append(" ")
        elif self._parts and (line := self._take()):
            self._add(line, self._place())

    def _place(self) -> Any:
        if not self._lists:
            return "p"
        current, depth = self._lists[-1], min(len(self._lists), MAX_LIST_DEPTH)
        if current.item_has_line:
            return ["in", depth]
        current.item_has_line = True
        return ["ol", depth, current.number, current.style] if current.style else ["ul", depth]

    def _take(self) -> str:
        line = tidy("".join(self._parts))
        self._parts.clear()
        return line

    def _add(self, line: str, entry: Any) -> None:
        if line:
            self.lines.append(line)
            self.structure.append(entry)


def _protected_address(node: Node) -> str:
    """Cloudflare swaps e-mail addresses for "[email protected]" and this attribute, which browsers turn back."""
    coded = node.get("data-cfemail")
    if not coded or not re.fullmatch("(?:[0-9a-f]{2}){4,300}", coded):
        return ""
    key, *letters = bytes.fromhex(coded)
    return bytes(letter ^ key for letter in letters).decode(errors="replace")


def _level(node: Node) -> int:
    # A heading left unclosed swallows the paragraphs after it.
    if node.size > 400:
        return 0
    if node.tag in _HEADINGS:
        return _HEADINGS[node.tag]
    return min(max(_number(node.get("aria-level"), 2), 1), 6) if node.attributes and node.role == "heading" else 0


def _number(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 7 else default


def _style_by_css(node: Node) -> str:
    found = re.search(r"(lower|lwr|upper|upr)-(alp|latin|roman|rmn)", node.get("style") + node.get("class"))
    if not found:
        return "1"
    style = "i" if found[2].startswith("r") else "a"
    return style.upper() if found[1].startswith("u") else style


def _holds_data(table: Node) -> bool:
    if table.has_table or table.has_h1:
        return False
    cells, widest = [], 0
    stack = [table]
    while stack:
        children = [child for child in stack.pop().children if isinstance(child, Node)]
        row = [child for child in children if child.tag in ("td", "th")]
        cells += row
        widest = max(widest, len(row))
        stack += [child for child in children if child.tag not in ("td", "th")]
    has_headers = any(cell.tag == "th" for cell in cells)
    return widest > 1 and (has_headers or all(cell.size <= _LONGEST_DATA_CELL for cell in cells))
