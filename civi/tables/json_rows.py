"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from civi.errors import Refused
from civi.tables import limits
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
    for number, record in _records(text, name):
        if not isinstance(record, dict):
            raise problem_at(name, "", number, "", 'each row must be a JSON object, such as {"id": "q1"}.')
        values = {}
        for typed, value in record.items():
            key = header_key(typed)
            if key in values:
                raise problem_at(name, "", number, typed, "this field is given twice.")
            if key:
                values[key] = value
                headers.setdefault(key, typed)
        if values:
            rows.append(Row(name, "", number, values))
        limits.check_size(name, rows=len(rows))
    return [Sheet(name, "", list(headers), rows, headers)] if rows else []


def _records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    # pandas writes NaN for a missing value.
    decoder = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None, strict=False)
    line, counted_to, end = 1, 0, 0
    first = _next_value(text, 0)
    while (start := _next_value(text, end)) < len(text):
        line += text.count("\n", counted_to, start)
        counted_to = start
        try:
            value, end = decoder.raw_decode(text, start)
            value = clean_json(value)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, character {error.colno}"
            if text[start] == "[":
                raise Refused(f"{name} is not valid JSON. {cause}.") from error
            raise problem_at(name, "", line, "", f"this is not valid JSON. {cause}.") from error
        except _RepeatedField as error:
            raise problem_at(name, "", line, clean(str(error)), "this field is given twice.") from error
        except (RecursionError, ValueError) as error:
            raise problem_at(name, "", line, "", "this JSON is nested too deeply or has too long a number.") from error
        is_whole_file = isinstance(value, list) and start == first
        yield from enumerate(value, start=1) if is_whole_file else [(line, value)]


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
