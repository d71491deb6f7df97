"""Reading a cell as a boolean, a number, a date or a list."""

import ast
import json
import re
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from civi.addresses import checked_url, page_key
from civi.errors import Refused
from civi.files._dates import readings
from civi.files.problems import column_of, required
from civi.tables import Row, header_key, memory
from civi.tables.rows import Linked
from civi.text import clean_json

# TRUE and FALSE as spreadsheets save them in each language, then yes and no.
# An "x" is left out: people use it both to tick and to cross out.
_TRUE = (
    "true wahr vrai verdadero vero verdadeiro waar sant sann sand tosi prawda pravda igaz doğru dogru adevărat cert "
    "истина істина αληθες αληθές tõene tiesa patiess egia 真 참 "
    "yes y ja oui sí si sì sim tak ano kyllä igen evet да 是 はい 1 1.0 1,0 ✓ ✔"
)
_FALSE = (
    "false falsch faux falso onwaar falskt usann falsk epätosi fałsz nepravda hamis yanliş yanlış yanlis fals "
    "ложь хибність ψευδες ψευδές väär klaidinga aplams gezurra 假 偽 거짓 "
    "no n nein non nee nej nei não nie ne ei nem hayır нет 否 いいえ 0 0.0 0,0 ✗ ✘"
)
TRUTHS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Texts in a Python list or tuple, a NumPy array, which has no commas, or an R vector.
_TEXTS = re.compile(rf"(?:\[|c\(|\((?=(?:{_QUOTED}),))(?:\s*+(?:{_QUOTED}|None|nan)\s*+,?)*+\s*+[\])]", re.DOTALL)
_LONGEST_LITERAL = 200_000
_COUNT = re.compile(r"\d{1,9}(?:[.,]0)?", re.ASCII)
# 0,25 can only be a decimal, but 1,250 could be thousands.
_AMOUNT = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d{1,9}(?:[.,]\d{1,30})?(?:e(?:-\d{1,3}|\+?0?\d))?", re.ASCII)
# Digits in groups of three, then perhaps decimals after another mark.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[ ,.'’])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?", re.ASCII)
# As R and pandas write it.
_NO_VALUE = ("", "na", "n/a", "nan")


def read_truth(row: Row, column: str) -> bool | None:
    if (text := row.stored(column)).lower() not in _NO_VALUE and text.lower() not in TRUTHS:
        raise row.problem(column, f"“{text[:60]}” is not true or false, yes or no, 1 or 0.")
    return TRUTHS.get(text.lower())


def read_amount(row: Row, column: str) -> float | None:
    if (text := row.stored(column)).lower() in _NO_VALUE:
        return None
    if not _AMOUNT.fullmatch(plain := _ungrouped(text, ambiguous=r"\d+[.,]\d{3}")):
        raise row.problem(column, f"“{text[:60]}” is not a number such as 12 or 0.5, without thousands separators.")
    return float(plain.replace(",", "."))


def read_count(row: Row, column: str) -> int | None:
    if (text := row.stored(column)).lower() in _NO_VALUE:
        return None
    if not _COUNT.fullmatch(plain := _ungrouped(text, ambiguous=r"\d+\.000")):
        raise row.problem(column, f"“{text[:60]}” is not a whole number such as 1200, without thousands separators.")
    return int(float(plain.replace(",", ".")))


def _ungrouped(text: str, *, ambiguous: str) -> str:
    """A number without a dollar sign or thousands separators. One that matches `ambiguous` keeps its mark."""
    text = unicodedata.normalize("NFKC", text).lower().removeprefix("$")
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped["mark"], "") if grouped and not re.fullmatch(ambiguous, text) else text


def read_moment(row: Row, *aliases: str) -> datetime | None:
    """A date and time, in UTC unless it says otherwise. One that could be either of two days is refused."""
    if not (text := row.stored(*aliases)):
        return None
    moments = sorted(set(readings(text).values()))
    if len(moments) == 1:
        return moments[0]
    message = f"“{text[:60]}” is not a date such as 2026-03-31 or 2026-03-31 14:05."
    if moments:
        days = " or ".join(f"{moment.day} {moment:%B %Y}" for moment in moments)
        spellings = " or ".join(f"{moment:%Y-%m-%d}" for moment in moments)
        message = f"“{text}” could be {days}, and the column’s other dates do not settle it. Write {spellings}."
    raise row.problem(column_of(row, *aliases), message)


def settle_dates(rows: Sequence[Row], *columns: str) -> None:
    """Rewrite a column's dates in ISO form, if some show whether the day or the month is first and none disagrees."""
    for column in columns:
        dates = [(row, found) for row in rows if (text := row.stored(column)) and (found := readings(text))]
        if len(orders := {True, False}.intersection(*(found for _, found in dates))) == 1:
            day_first = orders.pop()
            for row, found in dates:
                row.values[column] = found[day_first].isoformat()


def read_link(row: Row, *aliases: str) -> str:
    """A required address. In a workbook it is the cell's link, unless the cell shows another whole address."""
    text, cell = required(row, *aliases), row.raw(*aliases)
    if not isinstance(cell, Linked):
        return text
    if text.lower().startswith(("http://", "https://")) and not text.endswith(("…", "...")):
        shown, target = (page_key(checked_url(address)) for address in (text, cell.target))
        if shown == target:
            return text
        if not target.startswith(f"{shown.rstrip('/')}/"):
            raise Refused(f"This shows {text[:200]} but links to {cell.target[:200]}. Correct or remove the link.")
    return cell.target


def read_objects(row: Row, column: str) -> list[Row]:
    """A cell's list of objects, each as a row. Their errors name the outer row."""
    entries = structured(row.raw(column) or [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise row.problem(column, "This must be a list of objects.")
    memory.add(row.file, records=len(entries))
    return [replace(row, values=keyed(entry)) for entry in entries]


def keyed(entry: dict[str, Any]) -> dict[str, Any]:
    return {header_key(key): item for key, item in entry.items()}


def structured(value: Any) -> Any:
    """A list or object that a table's cell holds as JSON or as Python prints it; any other value as it is."""
    if not (isinstance(value, str) and (text := value.strip()).startswith(("[", "{", "(", "c("))):
        return value
    for parse in (str, _python_as_json):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return clean_json(json.loads(parse(text), strict=False, parse_constant=lambda _: None))
    return value


def _python_as_json(text: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # Of backslashes that escape nothing.
        if _TEXTS.fullmatch(text):
            items = re.findall(_QUOTED, text, re.DOTALL)
            return json.dumps([ast.literal_eval(item.replace("\r", "\\r").replace("\n", "\\n")) for item in items])
        if text[0] not in "[{" or len(text) > _LONGEST_LITERAL:
            raise ValueError("This is not a list or an object.")
        return json.dumps(ast.literal_eval(text))
