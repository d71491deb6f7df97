"""An HTML page as a light tree in which every element knows how much text it holds.

lxml's own tree silently drops whatever is nested past a fixed depth, which pages with unclosed tags do reach.
Nothing here recurses.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from curation.extraction.result import NotContent, tidy

MAX_ELEMENTS = 500_000
# The parser searches every open element for each end tag that closes nothing.
MAX_STRAY_END_TAGS_BY_DEPTH = 50_000_000
_PIECE = 16_384

_NEVER_SHOWN = {"script", "style", "title", "svg", "iframe", "textarea", "select", "datalist", "canvas", "video"}
_NEVER_SHOWN |= {"audio", "noframes", "noembed", "noscript", "template", "xml", "rt", "rp", "rtc"}
_INLINE = {"a", "abbr", "b", "button", "em", "font", "i", "label", "small", "span", "strong", "sub", "sup", "u"}
_STRUCK_OUT = {"del", "s", "strike"}
# Classes that frameworks define in style sheets of their own, which are not fetched.
_USUAL_CLASSES = dict.fromkeys(["strikethrough", "line-through", "text-decoration-line-through"], "line-through")
_USUAL_CLASSES |= dict.fromkeys(["sup", "superscript"], "vertical-align: super")
_MEANINGFUL_STYLE = re.compile(r"line-through|vertical-align: *super")
_CLASS_SELECTOR = re.compile(r"(?:span)?\.([\w-]+)")
_CONTROLS = {"input", "select", "textarea"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    tag: str
    attributes: Mapping[str, str]
    parent: Node | None
    index: int
    in_link: bool = False
    in_article: bool = False
    unseen: bool = False  # It is, or is inside, something that browsers do not show as text.
    children: list[Node | str] = field(default_factory=list)
    end: int = 0  # One past the index of its last descendant.
    size: int = 0  # Characters of text that can be shown.
    prose: int = 0  # Those of them that are outside links.
    block: Node | None = None  # For an inline element, the block in whose line it stands.
    line_prose: int = 0  # For a block, the prose of its own lines, without that of the blocks inside it.
    controls: int = 0
    has_h1: bool = False
    has_table: bool = False
    dropped: bool = False
    _names: list[str] | None = None
    style: str = ""  # Its own, and what its classes say about striking out or raising.
    _struck_out: bool = False

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    @property
    def role(self) -> str:
        return self.get("role").strip().lower()

    @property
    def link_share(self) -> float:
        return 1 - self.prose / self.size if self.size else 0.0

    @property
    def in_sentence(self) -> bool:
        return self.block is not None and self.block.line_prose - self.prose > 10

    def holds(self, other: Node) -> bool:
        return self.index <= other.index < self.end

    def names(self) -> list[str]:
        """Its id and classes in one spelling: `mainContent` and `main_content` are both "main content"."""
        if self._names is None:
            names = f"{self.get('id')} {self.get('class')}"[:500].split()
            self._names = [" ".join(_WORD.findall(name)).lower() for name in names]
        return self._names

    def text(self, limit: int = 400) -> str:
        """The start of its text. Only so many parts are read, so asking every element stays linear."""
        parts: list[str] = []
        stack = [iter(self.children)]
        for _ in range(min(limit + 20, 300)):
            part = next(stack[-1], None)
            if isinstance(part, str):
                parts.append(part[: limit * 10])
            elif part is None:
                stack.pop()
                if not stack:
                    break
            elif part.unseen == self.unseen:
                parts.append("" if part.tag in ("b", "i", "em", "strong", "sup", "sub") else " ")
                stack.append(iter(part.children))
        return tidy("".join(parts))[:limit]


def _is_hidden_figure(node: Node, text: str) -> bool:
    """Whether this is a bare figure hidden within a line, such as a table's sort key, which would join the one shown.

    Other hidden text is kept, since a script may open it.
    """
    if not (node.block and node.attributes):
        return False
    hidden = "hidden" in node.attributes or "display:none" in node.style.replace(" ", "")
    return hidden and any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


class Tree:
    """A parsed HTML document.

    `nodes` is in document order, so an element's descendants are the slice that follows it.
    """

    def __init__(self, html: str) -> None:
        from lxml import etree

        self.root = self._open = Node("document", {}, None, 0)
        self.nodes = [self.root]
        self._depth = 0
        self._class_styles = dict(_USUAL_CLASSES)
        parser = etree.HTMLParser(target=self, encoding="utf-8", huge_tree=True, no_network=True)
        source, searches = html.encode(), 0
        for start in range(0, len(source), _PIECE):
            piece, closed_before = source[start : start + _PIECE], len(self.nodes) - self._depth
            parser.feed(piece)
            closed = len(self.nodes) - self._depth - closed_before
            searches += max(piece.count(b"</") - closed, 0) * self._depth
            if len(self.nodes) > MAX_ELEMENTS:
                raise NotContent("too-large", f"The page has more than the limit of {MAX_ELEMENTS:,} elements.")
            if searches > MAX_STRAY_END_TAGS_BY_DEPTH:
                raise NotContent("too-large", "The page has too many unmatched tags to be read.")
        parser.close()

    def find(self, *tags: str) -> list[Node]:
        return [node for node in self.nodes if node.tag in tags]

    def walk(self, top: Node, *, skip: Callable[[Node], bool] = lambda node: False) -> Iterator[Node]:
        """The elements that show text, from `top` down. One that is dropped when it is yielded is not entered."""
        index = top.index
        while index < top.end:
            node = self.nodes[index]
            if node.unseen or node.dropped or not node.size or skip(node):
                index = node.end
                continue
            yield node
            index = node.end if node.dropped else index + 1

    def _read_style_sheet(self, css: str) -> None:
        """Only rules for a single class, which is how word processors save struck-out and raised text."""
        for rule in css.split("}"):
            selectors, _, declarations = rule.partition("{")
            if "{" not in declarations and (styles := _MEANINGFUL_STYLE.findall(declarations)):
                found = (_CLASS_SELECTOR.fullmatch(selector.strip()) for selector in selectors.split(","))
                self._class_styles |= {selector[1]: ";".join(set(styles)) for selector in found if selector}

    # lxml calls the four methods below as it parses.

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        parent = self._open
        node = self._open = Node(tag, attributes or {}, parent, len(self.nodes))
        node.in_link = parent.in_link or (tag == "a" and "href" in attributes)
        node.block = (parent.block or parent) if tag in _INLINE else None
        node.in_article = parent.in_article or tag == "article"
        node.unseen = parent.unseen or (tag in _NEVER_SHOWN and "shadowrootmode" not in attributes)
        if attributes:
            by_class = (self._class_styles.get(name, "") for name in node.get("class").split())
            node.style = node.get("style").lower() + "".join(by_class)
        node._struck_out = parent._struck_out or tag in _STRUCK_OUT or "line-through" in node.style
        node.controls = int(tag in _CONTROLS and node.get("type").lower() != "hidden")
        parent.children.append(node)
        self.nodes.append(node)

    def data(self, text: str) -> None:
        node = self._open
        if node._struck_out or _is_hidden_figure(node, text):
            text = " " * (text != text.strip())
        node.children.append(text)
        if not node.unseen:
            size = len(text.strip())
            node.size += size
            if not node.in_link:
                node.prose += size
                (node.block or node).line_prose += size

    def end(self, tag: str) -> None:
        node, parent = self._open, self._open.parent
        if parent is None:
            return
        if node.tag == "style":
            self._read_style_sheet("".join(part for part in node.children if isinstance(part, str)))
        node.end = len(self.nodes)
        node.has_h1 |= node.tag == "h1" and node.size > 0
        parent.size += node.size
        parent.prose += node.prose
        parent.controls += node.controls
        parent.has_h1 |= node.has_h1
        parent.has_table |= node.has_table or node.tag == "table"
        self._open = parent
        self._depth -= 1

    def close(self) -> None:
        while self._open is not self.root:
            self.end(self._open.tag)
        self.root.end = len(self.nodes)
