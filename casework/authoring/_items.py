"""From what an author typed for one item of the answer to its schema, its check and its right answer.

An item is a dictionary with an `id` and a `type`. Each of its inputs is named by that id, a hyphen and a suffix.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.text import slugify

from casework.checks.values import as_day
from casework.desk.numbers import is_percent, read_number
from civi.errors import Refused

Item = dict[str, Any]
TYPES = {
    "number": "Number",
    "date": "Date",
    "yesno": "Yes or no",
    "choice": "Choice",
    "text": "Text",
    "list": "List",
    "table": "Table",
    "document": "Document",
    "rubric": "Manual rubric",
    "script": "Script",
}
SCALARS = ("text", "number", "date", "yesno", "choice")
FIELDS = (*SCALARS, "list", "table")
_CELL = re.compile(r"r(\d{1,4})-c\d+")


class Problem(Refused):
    """What is missing or wrong in the input with this suffix."""

    def __init__(self, suffix: str, message: str) -> None:
        super().__init__(message)
        self.suffix = suffix


@dataclass
class Made:
    """The check lacks its `id` and `field`. None stands for no field, no check or no answer."""

    schema: dict[str, Any] | None = None
    check: dict[str, Any] | None = None
    answer: Any = None


class Inputs:
    """One item's inputs, by suffix."""

    def __init__(self, typed: Mapping[str, str]) -> None:
        self.typed = typed

    def __getitem__(self, suffix: str) -> str:
        return self.typed.get(suffix, "").strip()

    def needed(self, suffix: str, message: str) -> str:
        if not self[suffix]:
            raise Problem(suffix, message)
        return self[suffix]

    def lines(self, suffix: str) -> list[str]:
        return [line.strip() for line in self[suffix].split("\n") if line.strip()]

    def filled_rows(self) -> list[int]:
        return sorted({int(found[1]) for suffix in self.typed if (found := _CELL.fullmatch(suffix)) and self[suffix]})


def inputs_by_item(typed: Mapping[str, str]) -> Callable[[Item], Inputs]:
    by_id: dict[str, dict[str, str]] = {}
    for name, text in typed.items():
        owner, _, suffix = name.partition("-")
        by_id.setdefault(owner, {})[suffix] = text
    return lambda item: Inputs(by_id.get(item["id"], {}))


def unused_name(label: str, taken: Iterable[str], separator: str = "_") -> str:
    stem, taken = (slugify(label)[:60].strip("-_") or "untitled").replace("-", separator), set(taken)
    numbered = (f"{stem}{separator}{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (stem, *numbered) if name not in taken)


def make(item: Item, inputs: Inputs) -> Made:
    """The item that the inputs describe. Raises `Problem` for the first input that is missing or cannot be read."""
    made = _scalar(item["type"], inputs) if item["type"] in SCALARS else _MAKERS[item["type"]](item, inputs)
    if inputs["weight"] == "none":
        made.check = None
    elif made.check is None:
        raise Problem("answer", "Enter the right answer.")
    elif inputs["weight"] == "optional":
        made.check["required"] = False
    return made


def _schema(kind: str, inputs: Inputs, at: str = "") -> dict[str, Any]:
    schema: dict[str, Any] = {
        "title": inputs.needed(f"{at}label", "Give it a name."),
        "type": {"number": "number", "yesno": "boolean", "list": "array", "table": "array"}.get(kind, "string"),
        "description": inputs[f"{at}help"],
        "x-unit": kind == "number" and inputs[f"{at}unit"],
        "format": kind == "date" and "date",
        "enum": kind == "choice" and _choices(inputs, f"{at}choices"),
    }
    return {keyword: value for keyword, value in schema.items() if value}


def _choices(inputs: Inputs, suffix: str) -> list[str]:
    if len(choices := list(dict.fromkeys(inputs.lines(suffix)))) < 2:
        raise Problem(suffix, "List at least two choices, one a line.")
    return choices


def _value(schema: dict[str, Any], text: str, suffix: str) -> Any:
    try:
        if schema["type"] == "number":
            return read_number(text, unit=schema.get("x-unit", ""))
        if schema["type"] == "boolean":
            return {"yes": True, "no": False}[text.casefold()]
        if "format" in schema:
            if not (day := as_day(text)):
                raise Refused(f"“{text[:60]}” is not a date, or reads two ways. Write it as 2026-03-14.")
            return day.isoformat()
        if "enum" in schema and text not in schema["enum"]:
            return {choice.casefold(): choice for choice in schema["enum"]}[text.casefold()]
    except Refused as refusal:
        raise Problem(suffix, str(refusal)) from None
    except KeyError:
        wanted = "one of the choices" if "enum" in schema else "yes or no"
        raise Problem(suffix, f"“{text[:60]}” is not {wanted}.") from None
    return text


def _tolerance(inputs: Inputs, at: str = "") -> int | float:
    suffix, unit = f"{at}tolerance", inputs[f"{at}unit"]
    text = inputs[suffix].removeprefix("±").removeprefix("+/-") or "0"
    if is_percent(text) and not is_percent(unit):
        raise Problem(
            suffix, "Give the tolerance as an amount in the answer’s unit, not as a percentage of the answer."
        )
    if (tolerance := _value({"type": "number", "x-unit": unit}, text, suffix)) < 0:
        raise Problem(suffix, "A tolerance cannot be below 0.")
    return tolerance


def _scalar(kind: str, inputs: Inputs) -> Made:
    schema = _schema(kind, inputs)
    if not inputs["answer"]:
        return Made(schema)
    answer = _value(schema, inputs["answer"], "answer")
    check = {"type": kind if kind in ("number", "date") else "equals", "expect": answer}
    if kind == "number" and (tolerance := _tolerance(inputs)):
        check["tolerance"] = tolerance
    if kind in ("text", "choice") and inputs["also"]:
        check["also"] = [_value(schema, text, "also") for text in inputs.lines("also")]
    return Made(schema, check, answer)


def _list(item: Item, inputs: Inputs) -> Made:
    schema = _schema("list", inputs)
    schema["items"] = {"type": "string"} | ({"enum": _choices(inputs, "choices")} if inputs["choices"] else {})
    answer = [_value(schema["items"], text, "answer") for text in inputs.lines("answer")]
    if inputs["order"] != "sequence" and len({text.casefold() for text in answer}) < len(answer):
        raise Problem("answer", "An item is listed twice.")
    return Made(schema, {"type": inputs["order"] or "set", "expect": answer}, answer)


def default_role(column: str) -> str:
    return "key" if column == "c0" else "checked"


def _table(item: Item, inputs: Inputs) -> Made:
    schema, names = _schema("table", inputs), item.get("names", [])
    columns: dict[str, str] = {}
    for index in range(item["columns"]):
        at = f"c{index}"
        if label := inputs[f"{at}-label"]:
            columns[names[index] if index < len(names) else unused_name(label, [*names, *columns])] = at
        elif any(inputs[f"r{row}-{at}"] for row in inputs.filled_rows()):
            raise Problem(f"{at}-label", "Name this column, or empty its cells to leave it out.")
    properties = {name: _schema(inputs[f"{at}-type"] or "text", inputs, f"{at}-") for name, at in columns.items()}
    schema["items"] = {"type": "object", "properties": properties, "required": list(properties)}
    schema["items"]["additionalProperties"] = False
    roles = {name: inputs[f"{at}-role"] or default_role(at) for name, at in columns.items()}
    key, ignored = ([name for name in columns if roles[name] == role] for role in ("key", "none"))
    if not key:
        raise Problem("c0-role", "Name the columns, and say which of them identifies a row.")
    rows: dict[str, dict[str, Any]] = {}
    for number in inputs.filled_rows():
        row = {}
        for name, at in columns.items():
            cell = f"r{number}-{at}"
            row[name] = _value(properties[name], inputs.needed(cell, f"Fill in row {number + 1}."), cell)
        if rows.setdefault(repr([row[name] for name in key]).casefold(), row) is not row:
            raise Problem(f"r{number}-{columns[key[0]]}", f"Row {number + 1} is identified like an earlier row.")
    expected = [{name: value for name, value in row.items() if name not in ignored} for row in rows.values()]
    numbers = [name for name in columns if properties[name]["type"] == "number"]
    tolerance = {name: amount for name in numbers if (amount := _tolerance(inputs, f"{columns[name]}-"))}
    check = {"type": "rows", "key": key, "expect": expected} | _filled(tolerance=tolerance, ignore=ignored)
    return Made(schema, check, list(rows.values()))


def _document(item: Item, inputs: Inputs) -> Made:
    path = inputs.needed("path", "Give the name of the file to hand in, such as letter.docx.")
    texts = _filled(contains=inputs.lines("contains"), omits=inputs.lines("omits"))
    return Made(check={"type": "file", "path": path} | texts)


def _rubric(item: Item, inputs: Inputs) -> Made:
    rubric = inputs.needed("rubric", "Write what two reviewers must find in order to pass it.")
    return Made(check={"type": "manual", "rubric": rubric} | _filled(path=inputs["path"]))


def _script(item: Item, inputs: Inputs) -> Made:
    inputs.needed("code", "Enter the script.")
    return Made(check={"type": "script"})


def _filled(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


_MAKERS = {"list": _list, "table": _table, "document": _document, "rubric": _rubric, "script": _script}
