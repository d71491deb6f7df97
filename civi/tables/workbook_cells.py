"""The cells of an xlsx workbook as the text that they show, read with openpyxl."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any
from xml.etree.ElementTree import iterparse
from zipfile import ZipFile

from civi.tables import limits, workbook_text
from civi.tables._number_formats import shown
from civi.tables.grids import Line
from civi.tables.rows import Formatted, as_text
from civi.text import clean

_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]')
_LAYOUT_MARKS = (b"mergeCell", b"hyperlink", b"HYPERLINK")

# A range's first column, first row, last column and last row, counted from 1.
Range = tuple[int, int, int, int]


@dataclass
class Layout:
    """A sheet's merged ranges, and its ranges that link to an address."""

    merged: list[Range] = field(default_factory=list)
    links: list[tuple[Range, str]] = field(default_factory=list)


class Workbook:
    """A workbook in openpyxl's read-only mode, which holds one row in memory at a time."""

    def __init__(self, archive: ZipFile) -> None:
        from openpyxl.reader.excel import ExcelReader

        reader = ExcelReader(archive.fp, read_only=True, data_only=True, keep_links=False)
        reader.read()
        if not reader.wb.worksheets:
            raise ValueError("The workbook has no sheet that openpyxl can read.")
        self._archive, self._book = archive, reader.wb
        self._paths = {clean(sheet.name): link.target for sheet, link in reader.parser.find_sheets()}

    def sheets(self) -> Iterator[tuple[str, Iterator[Line]]]:
        """Each sheet's title and rows."""
        for sheet in self._book.worksheets:
            sheet.reset_dimensions()  # Some programs state them wrongly.
            yield clean(sheet.title), enumerate((list(map(_text, row)) for row in sheet.iter_rows()), start=1)

    def layout(self, title: str) -> Layout:
        """What read-only mode leaves out. Few sheets have any, and only those are parsed again."""
        from openpyxl.utils import range_boundaries

        layout, path = Layout(), self._paths[title]
        if not self._mentions_layout(path):
            return layout
        targets = self._link_targets(path)
        with self._archive.open(path) as file:
            for _, element in iterparse(file):
                tag, target = element.tag.rpartition("}")[2], ""
                if tag == "mergeCell":
                    layout.merged.append(range_boundaries(element.get("ref")))
                elif tag == "hyperlink":
                    target = next((targets[key] for name, key in element.items() if name.endswith("}id")), "")
                    target += f"#{place}" if target and (place := element.get("location")) else ""
                elif tag == "c" and (formula := _LINK_FORMULA.match(element.findtext("{*}f") or "")):
                    target = formula[1]
                if target and (cells := element.get("ref") or element.get("r")):
                    layout.links.append((range_boundaries(cells), target))
                if tag != "f":
                    element.clear()
        return layout

    def _mentions_layout(self, path: str) -> bool:
        with self._archive.open(path) as file:
            text = b""
            for chunk in iter(partial(file.read, limits.MEGABYTE), b""):
                text = text[-16:] + chunk
                if any(mark in text for mark in _LAYOUT_MARKS):
                    return True
        return False

    def _link_targets(self, path: str) -> dict[str, str]:
        from openpyxl.packaging.relationship import get_dependents, get_rels_path

        has_links = get_rels_path(path) in self._archive.namelist()
        return (
            {link.id: link.target for link in get_dependents(self._archive, get_rels_path(path))} if has_links else {}
        )


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return clean(workbook_text.unescape(value))
    if value is None or isinstance(value, bool) or cell.number_format == "General":
        return as_text(value)
    stored = value.total_seconds() if isinstance(value, timedelta) else value
    return Formatted(shown(value, cell.number_format), as_text(stored))
