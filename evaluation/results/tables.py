"""An exhibit's table as CSV, as LaTeX and as plain text."""

import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from civi.tables import write_rows
from evaluation.results.exhibit import Entry, Exhibit

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "tex": "application/x-tex; charset=utf-8"}
PROSE_FROM = 45
"""In LaTeX, a column with sentences longer than this wraps."""
LEAST_COLUMN = 10
LONG_FROM = 30
_INSIDE_ADDRESS = re.compile(r"(?<=[a-z][./])(?=[a-z])")

_CSV_FIELDS: dict[str, Callable[[Entry], Any]] = {
    "": lambda entry: entry.value,
    ", 95% low": lambda entry: entry.interval and entry.interval.low,
    ", 95% high": lambda entry: entry.interval and entry.interval.high,
    ", n": lambda entry: entry.n,
    ", note": lambda entry: entry.note or None,
}
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},
        **dict.fromkeys([*range(32), 127], " "),
        "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
        ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "−": "$-$", "≥": r"$\geq$", "·": r"$\cdot$",
        "Δ": r"$\Delta$", "ρ": r"$\rho$", "τ": r"$\tau$",
    }
)  # fmt: skip


def as_csv(exhibit: Exhibit) -> bytes:
    """Unrounded, with proportions and their differences from 0 to 1. Intervals, n and notes get their own columns."""
    rows = [*exhibit.rows, *exhibit.totals]
    columns: dict[str, list[Any]] = {}
    for at, title in enumerate(exhibit.columns):
        fields = {title + suffix: [field(row[at]) for row in rows] for suffix, field in _CSV_FIELDS.items()}
        filled = {name: values for name, values in fields.items() if any(value is not None for value in values)}
        columns |= filled or {title: fields[title]}
    columns["Basis"] = [exhibit.basis] * len(rows)
    records = (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))
    return b"".join(write_rows(list(columns), records, format="csv"))


def as_latex(exhibit: Exhibit) -> bytes:
    caption = " ".join([f"{exhibit.title}.", exhibit.finding, *exhibit.notes, f"{exhibit.basis}."])
    caption = rf"\caption[{{{exhibit.title.translate(_LATEX)}}}]{{{caption.translate(_LATEX)}}}"
    caption += rf"\label{{tab:{exhibit.slug}}}"
    write = _long_table if len(exhibit.rows) > LONG_FROM or any(map(_is_prose, _columns(exhibit))) else _floating_table
    return "\n".join([*write(exhibit, caption), ""]).encode()


def _floating_table(exhibit: Exhibit, caption: str) -> list[str]:
    """Shrunk as a whole if it is wider than the page."""
    return [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('lr'[is_number] for _, is_number in exhibit.headings)}}}",
        *_latex_head(exhibit),
        *_latex_body(exhibit),
        r"\end{tabular}}",
        caption,
        r"\end{table}",
    ]


def _long_table(exhibit: Exhibit, caption: str) -> list[str]:
    """It breaks across pages and so cannot be shrunk: the columns share the page's width, and their text wraps."""
    needs = [min(max(len(entry.text) for entry in column), PROSE_FROM) + LEAST_COLUMN for column in _columns(exhibit)]
    kinds = [
        rf">{{\ragged{'left' if is_number else 'right'}\arraybackslash\hspace{{0pt}}}}"
        rf"p{{\dimexpr{need / sum(needs):.3f}\linewidth-2\tabcolsep}}"
        for need, (_, is_number) in zip(needs, exhibit.headings, strict=True)
    ]
    return [
        r"% Needs \usepackage{array,booktabs,longtable}, and a page of one column.",
        r"{\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTcapwidth}{\linewidth}",
        rf"\begin{{longtable}}{{{''.join(kinds)}}}",
        rf"{caption}\tabularnewline",
        *_latex_head(exhibit),
        r"\endfirsthead",
        *_latex_head(exhibit),
        r"\endhead",
        *_latex_body(exhibit),
        r"\end{longtable}}",
    ]


def _columns(exhibit: Exhibit) -> list[tuple[Entry, ...]]:
    return list(zip(*exhibit.rows, strict=True))


def _is_prose(column: Sequence[Entry]) -> bool:
    return any(len(entry.text) > PROSE_FROM and entry.text.count(" ") > PROSE_FROM / 10 for entry in column)


def _latex_head(exhibit: Exhibit) -> list[str]:
    return [r"\toprule", " & ".join(title.translate(_LATEX) for title in exhibit.columns) + r" \\", r"\midrule"]


def _latex_body(exhibit: Exhibit) -> list[str]:
    def escaped(text: str) -> str:
        return _INSIDE_ADDRESS.sub(r"\\allowbreak{}", text.translate(_LATEX))

    def written(entry: Entry) -> str:
        return escaped(entry.text) + (rf" {{\scriptsize ({escaped(entry.detail)})}}" if entry.detail else "")

    rows, totals = ([" & ".join(map(written, row)) + r" \\" for row in own] for own in (exhibit.rows, exhibit.totals))
    return [*rows, *[r"\midrule"] * bool(totals), *totals, r"\bottomrule"]


def as_text(exhibit: Exhibit) -> str:
    grid = [list(exhibit.columns)] + [
        [_plain(f"{entry.text} ({entry.detail})" if entry.detail else entry.text) for entry in row]
        for row in [*exhibit.rows, *exhibit.totals]
    ]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if is_number else str.ljust for _, is_number in exhibit.headings]
    table = [
        "  ".join(pad(text, width) for pad, text, width in zip(pads, row, widths, strict=True)).rstrip() for row in grid
    ]
    notes = [paragraph(note) for note in [*exhibit.notes, exhibit.basis]]
    return "\n".join([exhibit.title, "=" * len(exhibit.title), paragraph(exhibit.finding), "", *table, "", *notes])


def paragraph(text: str) -> str:
    return textwrap.fill(_plain(text), 100, break_on_hyphens=False, break_long_words=False)


def _plain(text: str) -> str:
    """A control character in a model's name must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
