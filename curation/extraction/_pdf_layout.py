"""The printed lines of a PDF page in reading order, with tabs between the cells of a row.

Lines keep the order in which they are drawn, which keeps columns of prose apart. Text that forms a row is put in order
by position, because report generators draw cells in any order.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import Any, NamedTuple

from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text
from pdfplumber.page import Page
from pdfplumber.utils import dedupe_chars, extract_words

from curation.extraction._superscripts import subscript, superscript

# Distances are in units of the font's size.
_WORD_GAP, _CELL_GAP, _PARAGRAPH_GAP, _BLOCK_GAP = 0.15, 1.5, 1.9, 3
_LONGEST_CELL = 25  # characters
_MOST_RULES = 2000  # More lines than this are a drawing, in which looking for tables takes long.
_HIDDEN, _PASSWORD, _PUSH_BUTTON = 0b100010, 1 << 13, 1 << 16
_LEFT_TO_RIGHT = re.compile(r"[\dA-Za-z](?:[!-~ ]*[A-Za-z]|[\d.,:/-]*\d)?")


class _Word(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float

    def is_level_with(self, other: "_Word") -> bool:
        return abs(self.bottom - other.bottom) < min(self.size, other.size, 0.65 * max(self.size, other.size))


_Run = list[_Word]


def printed_lines(page: Page) -> list[str]:
    chars = _without_overprinting(page.chars)
    found = extract_words(
        [char for char in chars if char["upright"]],
        use_text_flow=True,
        extra_attrs=["size"],
        x_tolerance_ratio=_WORD_GAP,
        y_tolerance=1,
    )
    words = [_Word(word["text"], word["x0"], word["x1"], word["bottom"], word["size"]) for word in found]
    words += _form_values(page)
    tables = page.find_tables() if len(page.edges) <= _MOST_RULES else []
    grids = [table for table in tables if len(table.rows) > 1 and len(table.columns) > 1]
    # A ruled table stands where its first word is drawn.
    parts: list[tuple[Any, _Run]] = []
    for word in words:
        grid = next((grid for grid in grids if _is_in(word, grid.bbox)), None)
        part = next((part for part in (parts if grid else parts[-1:]) if part[0] is grid), None)
        if part is None:
            parts.append(part := (grid, []))
        part[1].append(word)
    lines = [line for grid, own in parts for line in (_ruled_rows(grid, own) if grid else _lines(_rows(own)))]
    sideways = groupby((char for char in chars if not char["upright"]), lambda char: round(char["matrix"][4]))
    return lines + ["".join(char["text"] for char in line) for _, line in sideways]


def _without_overprinting(chars: list[dict[str, Any]]) -> list[dict[str, Any]]:
    # Letter by letter, because the library's time grows with the square of what it is given.
    alike = defaultdict(list)
    for char in chars:
        alike[char["text"], round(char["size"])].append(char)
    kept = {id(char) for (_, size), group in alike.items() for char in dedupe_chars(group, min(size / 10, 1))}
    return [char for char in chars if id(char) in kept]


def _form_values(page: Page) -> Iterator[_Word]:
    for annotation in page.annots:
        data = annotation["data"]
        field = (resolve1(data.get("Parent")) or {}) | data
        if data.get("F", 0) & _HIDDEN or resolve1(field.get("Ff", 0)) & (_PASSWORD | _PUSH_BUTTON):
            continue
        if text := _shown_value(field):
            size = min(annotation["height"], 11)
            bottom = annotation["top"] + (min(annotation["height"], 2 * size) + size) / 2
            yield _Word(text, annotation["x0"], annotation["x1"], bottom, size)


def _shown_value(field: dict[str, Any]) -> str:
    kind = getattr(resolve1(field.get("FT") or field.get("Subtype")), "name", "")
    if kind == "Btn":
        return "☐" if getattr(field.get("AS") or resolve1(field.get("V")), "name", "Off") == "Off" else "☑"
    value = resolve1(field.get("Contents" if kind == "FreeText" else "V"))
    labels = {pair[0]: pair[-1] for pair in resolve1(field.get("Opt")) or [] if isinstance(pair, list) and pair}
    values = [labels.get(one, one) for one in (value if isinstance(value, list) else [value]) if isinstance(one, bytes)]
    return " ".join(", ".join(map(decode_text, values)).split())


def _is_in(word: _Word, box: tuple[float, float, float, float]) -> bool:
    return box[0] <= (word.left + word.right) / 2 < box[2] and box[1] <= word.bottom - word.size / 2 < box[3]


def _ruled_rows(table: Any, words: _Run) -> Iterator[str]:
    for row in table.rows:
        cells = [_rows([word for word in words if box and _is_in(word, box)]) for box in row.cells]
        words = [word for word in words if not any(box and _is_in(word, box) for box in row.cells)]
        texts = [[_text(line).replace("\t", " ") for line in cell] for cell in cells]
        if sum(map(bool, texts)) > 1:
            yield "\t".join(map("\n".join, texts))
        else:
            yield from (line for text in texts for line in text)
    yield from map(_text, _rows(words))


def _lines(rows: list[_Run]) -> Iterator[str]:
    """With an empty line before each that does not stand just beneath the last."""
    for at, row in enumerate(rows):
        first, above = row[0], rows[at - 1][0]
        if not at or not 0 < first.bottom - above.bottom < _PARAGRAPH_GAP * min(first.size, above.size):
            yield ""
        yield _text(row)


def _rows(words: _Run) -> list[_Run]:
    rows: list[_Run] = []
    prose_rows: set[int] = set()
    for block in _blocks(words):
        is_prose = len(block) > 1 and (
            median(len(_text(run)) for run in block) > _LONGEST_CELL
            or any(len(run) > 1 and _is_list_marker(run[0].text) for run in block)
        )
        free = [at for at in range(len(rows)) if not (is_prose and at in prose_rows)]
        beside = [next((at for at in reversed(free) if run[0].is_level_with(rows[at][0])), None) for run in block]
        is_column = beside.count(None) <= len(block) / 5
        for run, at in zip(block, beside, strict=True):
            if at is None or not (is_column or at == len(rows) - 1):
                at = len(rows)
                rows.append([])
            rows[at] += run
            if is_prose:
                prose_rows.add(at)
    return rows


def _is_list_marker(text: str) -> bool:
    is_bullet = len(text) == 1 and unicodedata.category(text) in ("Po", "So", "Co")
    return is_bullet or bool(re.fullmatch(r"\(?(?:[a-z]|[ivx]{1,4}|\d{1,3})[.)]", text))


def _blocks(words: _Run) -> list[list[_Run]]:
    """Runs of words that are drawn one after another, grouped where each stands just beneath the last."""
    runs: list[_Run] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last and word.is_level_with(last) and last.left < word.left < last.right + _CELL_GAP * word.size:
            runs[-1].append(word)
        else:
            runs.append([word])
    blocks = [runs[:1]] if runs else []
    for above, run in pairwise(runs):
        overlaps = run[0].left < above[-1].right and above[0].left < run[-1].right
        if overlaps and 0 < run[0].bottom - above[0].bottom < _BLOCK_GAP * above[0].size:
            blocks[-1].append(run)
        else:
            blocks.append([run])
    return blocks


def _text(row: _Run) -> str:
    words = sorted(row, key=lambda word: word.left)
    text, base = words[0].text, words[0]
    for before, word in pairwise(words):
        gap = (word.left - before.right) / (max(word.size, before.size) or 1)
        rise = (base.bottom - word.bottom) / (base.size or 1) if word.size < 0.9 * base.size and gap < 1 else 0
        text += "\t" if gap > _CELL_GAP and not _is_list_marker(text) else " " if not -1 < gap <= _WORD_GAP else ""
        if rise > 0.25:
            raised = superscript(word.text)
            text += " " * (raised[0].isdecimal() and text[-1].isdecimal()) + raised
        elif rise < -0.02:
            text += subscript(word.text, text)
        else:
            text, base = text + word.text, word
    return _in_reading_order(text)


def _in_reading_order(line: str) -> str:
    """Arabic and Hebrew, which are placed from the left like any other text."""
    if line.isascii():
        return line
    directions = list(map(unicodedata.bidirectional, line))
    if directions.count("R") + directions.count("AL") > directions.count("L"):
        return _LEFT_TO_RIGHT.sub(lambda found: found[0][::-1], line[::-1])
    return re.sub("[\u0590-\u065f\ufb1d-\ufefc](?: ?[\u0590-\u065f\ufb1d-\ufefc])+", lambda run: run[0][::-1], line)
