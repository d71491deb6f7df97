"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from civi.errors import Refused
from civi.tables import limits, memory
from civi.tables.rows import Row, Sheet, as_text, header_key, problem_at
from civi.text import clean, clean_json

# White space, comment lines, and the byte-order marks of files that were joined together.
_BETWEEN_VALUES = re.compile(r"(?:[\s\ufeff]++|(?:#|//)[^\r\n]*+)*+")
_START = re.compile(_BETWEEN_VALUES.pattern + r"""(?:\{\s*+["'}]|\[\s*+[{\]])""")
# Legal inside a JSON string, but other tools split lines at them.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


class _RepeatedField(Exception):
    pass


def looks_like_json(text: str) -> bool:
    return _START.match(text) is not None


def read_json_rows(text: str, *, name: str) -> list[Sheet]:
    headers: dict[str, str] = {}
    rows: list[Row] = []
    asked: set[str] = set()
    for count, (number, record) in enumerate(_records(text, name), start=1):
        limits.check_size(name, rows=count)
        if not isinstance(record, dict):
            raise problem_at(name, "", number, "", 'each row must be a JSON object, such as {"id": "q1"}.')
        values = {}
        for typed, value in record.items():
            key = header_key(typed)
            if key in values:
                raise problem_at(name, "", number, typed, "this field is given twice.")
            if key:
                values[key] = value
                if key not in headers:
                    headers[key] = typed
                    memory.add(name, values=[key, typed, key])
        if values:
            rows.append(Row(name, "", number, values, asked))
    return [Sheet(name, "", list(headers), rows, headers)] if rows else []


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each row with its position in the file's array, or else its line."""
    decoder, start = _Decoder(text, name), _next_value(text, 0)
    if text.startswith("[", start):
        number, start = 0, _next_value(text, start + 1)
        while number or not text.startswith("]", start):
            number += 1
            value, end = decoder.row_at(start, number, in_array=True)
            yield number, value
            if text.startswith("]", start := _next_value(text, end)):
                break
            if not text.startswith(",", start):
                raise Refused(f"{name} is not valid JSON. {_cause('Expecting a comma or ]', text, start)}.")
            start = _next_value(text, start + 1)
        start = _next_value(text, start + 1)
    line, counted_to = 1, 0
    while start < len(text):
        line += text.count("\n", counted_to, start)
        value, end = decoder.row_at(start, line, in_array=False)
        yield line, value
        counted_to, start = start, _next_value(text, end)


class _Decoder:
    """Parses one row at a time, from a slice of the text little longer than a row may be.

    Parsed JSON can take thirty times the memory of its text, so the parser is never given the whole file.
    """

    def __init__(self, text: str, name: str) -> None:
        self._text, self._name = text, name
        # pandas writes NaN for a missing value.
        self._json = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)
        self._slice, self._offset = "", 0

    def row_at(self, start: int, number: int, *, in_array: bool) -> tuple[Any, int]:
        """The value that begins at `start`, and where it ends."""
        name, longest = self._name, limits.MAX_ROW_CHARACTERS
        if not self._slice or start - self._offset > longest // 10:
            self._slice, self._offset = self._text[start : start + longest + longest // 5], start
        try:
            value, end = self._json.raw_decode(self._slice, start - self._offset)
            limits.check_row_length(name, number, self._offset + end - start)
            memory.add(name, records=1, values=value.values() if isinstance(value, dict) else ())
            return clean_json(value), self._offset + end
        except json.JSONDecodeError as error:
            reached = len(self._slice) if error.msg.startswith("Unterminated") else error.pos
            limits.check_row_length(name, number, self._offset + reached - start)
            cause = _cause(error.msg.removesuffix(" at"), self._text, self._offset + error.pos)
            if in_array:
                raise Refused(f"{name} is not valid JSON. {cause}.") from error
            raise problem_at(name, "", number, "", f"this is not valid JSON. {cause}.") from error
        except _RepeatedField as error:
            raise problem_at(name, "", number, clean(str(error)), "this field is given twice.") from error
        except (RecursionError, ValueError) as error:
            message = "this JSON is nested too deeply or has too long a number."
            raise problem_at(name, "", number, "", message) from error


def _cause(message: str, text: str, position: int) -> str:
    error = json.JSONDecodeError(message, text, position)
    return f"{message} at line {error.lineno}, character {error.colno}"


def _next_value(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise _RepeatedField(key)
        fields[key] = value
    return fields


def write_json_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    return (json_line({column: row.get(column) for column in columns}) for row in rows)


def json_line(value: Any) -> bytes:
    line = json.dumps(value, ensure_ascii=False, default=as_text)
    if not line.isascii():
        line = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", clean(line))
    return line.encode() + b"\n"


def write_json_array(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    yield b"["
    for position, line in enumerate(write_json_lines(columns, rows)):
        yield (b",\n" if position else b"\n") + line.rstrip()
    yield b"\n]\n"
