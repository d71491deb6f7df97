"""An exhibit's table as LaTeX, to fit the width of a paper's page."""

import re
import textwrap
from collections.abc import Callable, Sequence

from civi.exhibits._latex_text import definitions_for, escaped
from civi.exhibits.entries import Entry
from civi.exhibits.exhibit import Exhibit

MOST_FLOATING_ROWS = 20
# In characters.
HEADING_WIDTH, TEXT_WIDTH, PROSE_WIDTH, LEAST_WIDTH = 14, 36, 45, 12

_INSIDE_ADDRESS = re.compile(r"(?<=[a-z][./])(?=[a-z])")


def as_latex(exhibit: Exhibit) -> bytes:
    title = exhibit.title if exhibit.title.endswith("?") else f"{exhibit.title}."
    words = " ".join([title, exhibit.finding, *exhibit.warnings, *exhibit.notes, f"{exhibit.basis}."])
    caption = rf"\caption[{{{escaped(exhibit.title)}}}]{{{escaped(words)}}}\label{{tab:{exhibit.slug}}}"
    has_prose = any(len(entry.text) > PROSE_WIDTH for row in exhibit.rows for entry in row[1:])
    write = _long_table if has_prose or len(exhibit.rows) > MOST_FLOATING_ROWS else _floating_table
    needs, *table = write(exhibit, caption)
    return "\n".join([needs, *definitions_for(table), *table, ""]).encode()


def _floating_table(exhibit: Exhibit, caption: str) -> list[str]:
    """Shrunk as a whole if it is still wider than the page."""

    def stacked(lines: list[str], is_number: bool, edge: str) -> str:
        kind, body = "lr"[is_number], r"\\".join(lines)
        return rf"\begin{{tabular}}[{edge}]{{@{{}}{kind}@{{}}}}{body}\end{{tabular}}" if len(lines) > 1 else body

    def cell(entry: Entry) -> str:
        text, detail = (list(map(escaped, textwrap.wrap(words, TEXT_WIDTH))) for words in (entry.text, entry.detail))
        return stacked(text + [rf"{{\scriptsize {line}}}" for line in detail], entry.is_number, "t")

    headings = [
        stacked(list(map(escaped, textwrap.wrap(title, HEADING_WIDTH, break_long_words=False))), is_number, "b")
        for title, is_number in exhibit.headings
    ]
    return [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('lr'[is_number] for _, is_number in exhibit.headings)}}}",
        *_head(headings),
        *_body(exhibit, cell),
        r"\end{tabular}}",
        caption,
        r"\end{table}",
    ]


def _long_table(exhibit: Exhibit, caption: str) -> list[str]:
    """It breaks across pages and so cannot be shrunk: the columns share the page's width, and their text wraps."""

    def cell(entry: Entry) -> str:
        text, detail = (_INSIDE_ADDRESS.sub(r"\\allowbreak{}", escaped(words)) for words in (entry.text, entry.detail))
        return rf"{text}\par{{\scriptsize {detail}}}" if detail else text

    widths = [
        LEAST_WIDTH + min(max(len(words) for entry in column for words in (entry.text, entry.detail)), PROSE_WIDTH)
        for column in zip(*exhibit.rows, strict=True)
    ]
    kinds = [
        rf">{{\ragged{'left' if is_number else 'right'}\arraybackslash\hspace{{0pt}}}}"
        rf"p{{\dimexpr{width / sum(widths):.5f}\linewidth-2\tabcolsep}}"
        for width, (_, is_number) in zip(widths, exhibit.headings, strict=True)
    ]
    head = _head(list(map(escaped, exhibit.columns)))
    return [
        r"% Needs \usepackage{array,booktabs,longtable}, and a page of one column.",
        r"{\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}",
        rf"\begin{{longtable}}{{{''.join(kinds)}}}",
        rf"{caption}\tabularnewline",
        *(*head, r"\endfirsthead", *head, r"\endhead"),
        *_body(exhibit, cell),
        r"\end{longtable}}",
    ]


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _head(headings: Sequence[str]) -> list[str]:
    return [r"\toprule", _line(headings), r"\midrule"]


def _body(exhibit: Exhibit, cell: Callable[[Entry], str]) -> list[str]:
    rows, totals = ([_line(list(map(cell, row))) for row in own] for own in (exhibit.rows, exhibit.totals))
    return [*rows, *[r"\midrule"] * bool(totals), *totals, r"\bottomrule"]
