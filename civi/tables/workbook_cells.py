"""The cells of an xlsx workbook, as text.

They are read straight from its XML. openpyxl takes several times as long, and the faster libraries drop the number
formats that tell $50 from 50%, or fill memory for one stray cell far down a sheet.
"""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, time
from functools import cache, cached_property
from xml.etree.ElementTree import Element, iterparse, parse
from zipfile import ZipFile

from civi.tables import workbook_text
from civi.tables.grids import Line
from civi.tables.rows import as_text
from civi.text import clean

_COLUMN_LETTERS = re.compile("[A-Z]{1,3}")
# Formats that Excel applies when someone types 50%, $1,200.50 or, in a column made for codes, 03.
_TYPED_NUMBER = re.compile(
    r'(?:["\\]?(?P<currency>[$€£])"?|\[\$(?P<local_currency>[$€£])[^\]]*\])?'
    r"(?P<thousands>#,##)?(?P<digits>0+)(?:\.(?P<decimals>0+))?(?P<percent>%)?(?:_.)?(?:;.*)?"
)


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        [path] = [path for _, kind, path in self._links("") if kind == "officeDocument"]
        self._book, links = self._root(path), self._links(path)
        self._namespace = self._book.tag.removesuffix("workbook")
        self._worksheets = {key: path for key, kind, path in links if kind == "worksheet"}
        self._parts = {kind: path for _, kind, path in links}
        strings = self._elements(self._parts["sharedStrings"], "si") if "sharedStrings" in self._parts else ()
        self._strings = [self._rich_text(item) for item in strings]

    def sheets(self) -> Iterator[tuple[str, Iterator[Line]]]:
        """Each sheet's title and rows."""
        for sheet in self._book.iterfind("{*}sheets/{*}sheet"):
            [key] = [value for name, value in sheet.items() if name.endswith("}id")]
            if key in self._worksheets:
                yield clean(sheet.attrib["name"]), self._lines(self._worksheets[key])

    def _root(self, path: str) -> Element:
        with self._archive.open(path) as file:
            return parse(file).getroot()

    def _links(self, path: str) -> list[tuple[str, str, str]]:
        """The id, kind and path of each part that the part at `path` refers to."""
        folder, name = posixpath.split(path)
        return [
            (
                link.attrib["Id"],
                posixpath.basename(link.attrib["Type"]),
                posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
            )
            for link in self._root(posixpath.join(folder, "_rels", f"{name}.rels"))
        ]

    def _elements(self, path: str, name: str) -> Iterator[Element]:
        tag = self._namespace + name
        with self._archive.open(path) as file:
            for _, element in iterparse(file):
                if element.tag == tag:
                    yield element
                    element.clear()

    def _lines(self, path: str) -> Iterator[Line]:
        number = 0
        for row in self._elements(path, "row"):
            number = int(row.get("r") or number + 1)
            cells: list[str] = []
            position = -1
            for cell in row:
                position = _position(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else position + 1
                if text := self._text(cell):
                    cells += [""] * (position + 1 - len(cells))
                    cells[position] = text
            yield number, cells

    def _text(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(self._rich_text, cell))
        if not (value := cell.findtext(self._namespace + "v")):
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "n":
            return self._number(int(value) if value.isdecimal() else float(value), int(cell.get("s") or 0))
        return as_text(value == "1") if kind == "b" else clean(workbook_text.unescape(value))

    def _rich_text(self, item: Element) -> str:
        text = item.findtext(self._namespace + "t") or ""
        for run in item.findall(self._namespace + "r"):
            text += run.findtext(self._namespace + "t") or ""
        return clean(workbook_text.unescape(text))

    @cached_property
    def _formats(self) -> dict[int, str | int]:
        """Each style's number format: its own code, or the number of one of Excel's. 0 is none."""
        if "styles" not in self._parts:
            return {}
        styles = self._root(self._parts["styles"])
        own = {item.get("numFmtId"): item.get("formatCode") for item in styles.iterfind("{*}numFmts/{*}numFmt")}
        keys = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {style: own.get(key) or int(key) for style, key in enumerate(keys)}

    def _number(self, number: float, style: int) -> str:
        if not (number_format := self._formats.get(style)):
            return as_text(number)
        from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        code = BUILTIN_FORMATS.get(number_format, "") if isinstance(number_format, int) else number_format
        if not is_date_format(code):
            return _number_as_typed(number, code)
        from_1904 = any(item.get("date1904") in ("1", "true") for item in self._book.iterfind("{*}workbookPr"))
        moment = from_excel(number, MAC_EPOCH if from_1904 else WINDOWS_EPOCH)
        return as_text(moment.date() if isinstance(moment, datetime) and moment.time() == time() else moment)


@cache
def _position(letters: str) -> int:
    if not _COLUMN_LETTERS.fullmatch(letters):
        raise ValueError(f"No column is named {letters}.")
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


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
