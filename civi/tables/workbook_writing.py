"""Writing an Excel workbook a row at a time. openpyxl and XlsxWriter give no byte until they have the last row."""

import html
import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any

from civi.tables import workbook_text
from civi.tables.rows import as_text
from civi.tables.workbook_text import LONG_CELLS_HEADER, LONG_CELLS_SHEET
from civi.tables.zips import Entry, write_zip
from civi.text import clean

SHEET_ROWS = 1_048_576
# A part of 2 GB would need a kind of zip that spreadsheet programs often refuse.
_SHEET_BYTES = 1024**3
_EXACT_INTEGERS = 10**15

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SHEET_START = (
    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><sheetData>'
)
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf xfId="0"/></cellXfs>'
    '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


def write_workbook(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as overflow:
        yield from write_zip(_Parts(columns, overflow).of(iter(rows)))


class _Parts:
    """A zip takes one file at a time, so the rest of each long cell waits in `overflow` until the rows are done."""

    def __init__(self, columns: Sequence[str], overflow: IO[bytes]) -> None:
        self._columns, self._overflow = columns, overflow
        self._titles: list[str] = []
        self._long_cells = self._overflow_rows = 0

    def of(self, rows: Iterator[Mapping[str, Any]]) -> Iterator[Entry]:
        yield self._sheet("Rows", self._columns, self._sheetful(rows))
        for row in rows:
            yield self._sheet(f"Rows {len(self._titles) + 1}", self._columns, self._sheetful(chain([row], rows)))
        if self._long_cells:
            self._overflow.seek(0)
            yield self._sheet(LONG_CELLS_SHEET, LONG_CELLS_HEADER, self._overflow)
        for name, xml in _listings(self._titles).items():
            yield name, [(_DECLARATION + xml).encode()]

    def _sheet(self, title: str, header: Sequence[str], rows: Iterable[bytes]) -> Entry:
        self._titles.append(title)
        pieces = chain([_SHEET_START.encode(), _row(1, map(clean, header))], rows, [b"</sheetData></worksheet>"])
        return f"xl/worksheets/sheet{len(self._titles)}.xml", pieces

    def _sheetful(self, rows: Iterator[Mapping[str, Any]]) -> Iterator[bytes]:
        size = 0
        for number, row in enumerate(rows, start=2):
            yield (xml := _row(number, (self._fitted(row.get(column)) for column in self._columns)))
            size += len(xml)
            if number == SHEET_ROWS or size > _SHEET_BYTES:
                return

    def _fitted(self, value: Any) -> str | float:
        if _excel_keeps(value):
            return value
        text = clean(as_text(value))
        if workbook_text.needs_continuing(text):
            self._long_cells += 1
            text, rest = workbook_text.split_long_text(text, self._long_cells)
            for part in rest:
                self._overflow_rows += 1
                self._overflow.write(_row(self._overflow_rows + 1, [self._long_cells, part]))
        return text


def _excel_keeps(value: Any) -> bool:
    """Whether a value survives as a number."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < _EXACT_INTEGERS


def _row(number: int, values: Iterable[str | float]) -> bytes:
    cells = (_cell(f"{_letters(position)}{number}", value) for position, value in enumerate(values) if value != "")
    return f'<row r="{number}">{"".join(cells)}</row>'.encode()


def _letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)


def _cell(reference: str, value: str | float) -> str:
    """An inline string is never run as a formula."""
    if isinstance(value, str):
        text = html.escape(workbook_text.escape(value), quote=False)
        return f'<c r="{reference}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    if isinstance(value, bool):
        return f'<c r="{reference}" t="b"><v>{value:d}</v></c>'
    return f'<c r="{reference}"><v>{value}</v></c>'


def _listings(titles: list[str]) -> dict[str, str]:
    """The parts that make a workbook of the sheets."""
    parts = [("worksheet", f"worksheets/sheet{number}.xml") for number in range(1, len(titles) + 1)]
    parts.append(("styles", "styles.xml"))
    sheets = "".join(f'<sheet name="{title}" sheetId="{n}" r:id="rId{n}"/>' for n, title in enumerate(titles, start=1))
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType="{_TYPES}.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *parts]
    )
    return {
        "xl/styles.xml": _STYLES,
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _links(parts),
        "_rels/.rels": _links([("officeDocument", "xl/workbook.xml")]),
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
    }


def _links(parts: list[tuple[str, str]]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(parts, start=1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'
