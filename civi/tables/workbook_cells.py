"""The cells of an xlsx workbook as text, read with openpyxl."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any
from zipfile import ZipFile

from civi.tables import workbook_text
from civi.tables.grids import Line
from civi.tables.rows import as_text
from civi.text import clean

# Formats that Excel applies when someone types 50%, $1,200.50 or, in a column made for codes, 03.
_TYPED_NUMBER = re.compile(
    r'(?:["\\]?(?P<currency>[$€£])"?|\[\$(?P<local_currency>[$€£])[^\]]*\])?'
    r"(?P<thousands>#,##)?(?P<digits>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?(?:_.)?(?:;.*)?"
)


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        from openpyxl import load_workbook

        self._book = load_workbook(archive.fp, read_only=True, data_only=True, keep_links=False)

    def sheets(self) -> Iterator[tuple[str, Iterator[Line]]]:
        """Each sheet's title and rows."""
        for sheet in self._book.worksheets:
            sheet.reset_dimensions()  # Some programs state them wrongly.
            yield clean(sheet.title), enumerate((list(map(_text, row)) for row in sheet.iter_rows()), start=1)


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return clean(workbook_text.unescape(value))
    if type(value) in (int, float):
        return _number_as_typed(value, cell.number_format)
    return as_text(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _number_as_typed(number: float, number_format: str) -> str:
    style = _TYPED_NUMBER.fullmatch(number_format)
    if not style:
        return as_text(number)
    currency = style["currency"] or style["local_currency"]
    if style["percent"]:
        return f"{number * 100:.12g}%"
    if currency:
        places = len(style["decimals"] or "") or (2 if number % 1 else 0)
        return f"{'-' if number < 0 else ''}{currency}{abs(number):{',' if style['thousands'] else ''}.{places}f}"
    return as_text(number).zfill(len(style["digits"]))
