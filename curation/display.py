"""A snapshot as HTML of our own, built from its text and structure. Nothing fetched is ever rendered."""

from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import chain, pairwise, repeat
from typing import Any

from django.utils.safestring import SafeString

# Given a line or cell and its offset, returns its element's extra attributes and its inner HTML.
_Inline = Callable[[str, int], tuple[str, str]]


def render_source(text: str, structure: Sequence[Any], marks: Iterable[tuple[int, int, int]] = ()) -> SafeString:
    """`marks` are (start, end, quote number) spans of `text`. They may overlap and cross lines and cells."""
    spans = list(marks)

    def inline(piece: str, at: int) -> tuple[str, str]:
        end = at + len(piece)
        inside = [(first - at, last - at, number) for first, last, number in spans if first < end and last > at]
        return "", _marked(piece, inside) if inside else escape(piece)

    return _Page(inline, len).render(text, structure)


def render_lines(text: str, structure: Sequence[Any]) -> SafeString:
    """Each line's or cell's element has `data-at`, its offset in `text` as JavaScript counts it.

    The line is that element's first child, a text node. A list item may hold further lines after it.
    """
    return _Page(lambda piece, at: (f' data-at="{at}"', escape(piece)), utf16_length).render(text, structure)


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _marked(piece: str, spans: list[tuple[int, int, int]]) -> str:
    cuts = {0, len(piece)} | {cut for span in spans for cut in span[:2] if 0 < cut < len(piece)}
    parts = []
    for start, end in pairwise(sorted(cuts)):
        numbers = sorted({number for first, last, number in spans if first <= start and end <= last})
        html = escape(piece[start:end])
        parts.append(f'<mark data-quotes="{" ".join(map(str, numbers))}">{html}</mark>' if numbers else html)
    return "".join(parts)


class _Page:
    def __init__(self, inline: _Inline, length: Callable[[str], int]) -> None:
        self.inline = inline
        self.length = length
        self.html: list[str] = []
        self.lists: list[str] = []  # The open lists, outermost first. Each has an open item.
        self.headings: list[int] = []  # The source's levels of the headings above this point.
        self.in_table = False

    def render(self, text: str, structure: Sequence[Any]) -> SafeString:
        at = 0
        for line, entry in zip(text.split("\n"), chain(structure or (), repeat("p")), strict=False):
            if line.strip():
                self.add(line, at, entry)
            at += self.length(line) + 1
        self.close_table()
        self.close_lists(0)
        return SafeString("".join(self.html))

    def add(self, line: str, at: int, entry: Any) -> None:
        if entry[0] != "tr":
            self.close_table()
        match entry:
            case ["tr", starts_table, cells]:
                self.row(line, at, starts_table, cells)
            case ["ul", depth]:
                self.item(line, at, depth, "ul", "")
            case ["ol", depth, number, style]:
                self.item(line, at, depth, f'ol type="{escape(style)}"', f' value="{int(number)}"')
            case ["in", depth]:
                self.close_lists(depth)
                self.element("p", line, at)
            case ["h", level]:
                self.close_lists(0)
                self.headings = [above for above in self.headings if above < level] + [level]
                self.element(f"h{min(len(self.headings) + 2, 6)}", line, at)
            case _:
                self.close_lists(0)
                self.element("p", line, at)

    def element(self, tag: str, piece: str, at: int, attributes: str = "") -> None:
        extra, inner = self.inline(piece, at)
        self.html.append(f"<{tag}{attributes}{extra}>{inner}</{tag}>")

    def item(self, line: str, at: int, depth: int, kind: str, attributes: str) -> None:
        self.close_lists(depth)
        if len(self.lists) == depth and self.lists[-1] != kind:
            self.close_lists(depth - 1)
        if len(self.lists) == depth:
            self.html.append("</li>")
        else:
            self.lists.append(kind)
            self.html.append(f"<{kind}>")
        extra, inner = self.inline(line, at)
        self.html.append(f"<li{attributes}{extra}>{inner}")

    def row(self, line: str, at: int, starts_table: bool, cells: list[Any]) -> None:
        if starts_table or not self.in_table:
            self.close_table()
            self.close_lists(0)
            self.html.append("<table><tbody>")
            self.in_table = True
        self.html.append("<tr>")
        for piece, cell in zip(line.split("\t"), chain(cells, repeat("td")), strict=False):
            kind, columns, rows = (cell, 1, 1) if isinstance(cell, str) else cell
            spans = f' colspan="{int(columns)}" rowspan="{int(rows)}"' if columns > 1 or rows > 1 else ""
            self.element("th" if kind == "th" and piece else "td", piece, at, spans)
            at += self.length(piece) + 1
        self.html.append("</tr>")

    def close_lists(self, depth: int) -> None:
        while len(self.lists) > depth:
            self.html.append(f"</li></{self.lists.pop()[:2]}>")

    def close_table(self) -> None:
        if self.in_table:
            self.html.append("</tbody></table>")
            self.in_table = False
