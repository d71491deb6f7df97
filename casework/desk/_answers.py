"""From what is typed in the form to an answer, and back.

A saved field holds JSON: the typed text, or for a list an array of its items, with an object for each group in them.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext

from casework.checks import format_errors
from casework.checks.pointers import pointer_to, value_at
from casework.desk._controls import WHOLE_ANSWER, Control, form_of, saved_fields
from casework.desk._translating import translated_fault
from casework.desk.numbers import Ambiguous, for_reading, in_words, read_date, read_number, unmistakable
from casework.packet_format.parsing import parse_json
from civi.errors import Refused
from civi.text import clean
from civi.translations import is_translated

_ABSENT: Any = object()


@dataclass(frozen=True)
class Remark:
    """What the form says about one control."""

    place: str
    """The control's JSON Pointer, which counts blank rows."""
    label: str
    text: str
    readings: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class _Place:
    typed: str = ""
    answer: str = ""
    label: str = ""

    def within(self, typed: str | int, answer: str | int, label: str) -> "_Place":
        labels = ", ".join(filter(None, [self.label, label]))
        return _Place(self.typed + pointer_to([typed]), self.answer + pointer_to([answer]), labels)


class Reading:
    """The answer that a draft's fields give, with what could not be read."""

    def __init__(self, schema: dict[str, Any], fields: dict[str, str]) -> None:
        self.problems: list[Remark] = []
        self.notes: list[Remark] = []
        """How a number or date was read, where that is not how it was typed."""
        self._schema, self._fields = schema, fields
        self._missing: list[Remark] = []
        self._places: dict[str, _Place] = {}
        form = form_of(schema)
        if not _is_blank(whole := self._saved(WHOLE_ANSWER)):
            self._places[""] = place = _Place(WHOLE_ANSWER, "", gettext("The answer as JSON"))
            self.answer = self._read(Control("json", "", ""), whole, place)
        else:
            self.answer = self._read(form, self._typed(form, ""), _Place())

    def obstacles(self) -> list[Remark]:
        """All that keeps it from being handed in. It comes from the schema alone."""
        if self.problems or self._missing:
            return self.problems + self._missing
        errors = format_errors(self._schema, self.answer, reword=translated_fault if is_translated() else None)
        return [self._placed(error) for error in errors]

    def _placed(self, error: str) -> Remark:
        for pointer, place in self._places.items():
            if pointer and error.startswith(f"{pointer}: "):
                return Remark(place.typed, place.label, error.removeprefix(f"{pointer}: "))
        return Remark(self._places[""].typed, "", error.removeprefix("Top level: "))

    def _saved(self, name: str) -> Any:
        with suppress(ValueError, RecursionError):
            return json.loads(self._fields.get(name, ""))
        return None

    def _typed(self, control: Control, pointer: str) -> Any:
        if control.kind != "group":
            return self._saved(pointer)
        return {child.name: self._typed(child, pointer + pointer_to([child.name])) for child in control.children}

    def _read(self, control: Control, typed: Any, place: _Place) -> Any:
        self._places[place.answer] = place
        if _is_blank(typed) and place.typed and not (control.kind == "group" and control.required > control.nullable):
            return self._blank(control, place)
        if control.kind == "group":
            typed = typed if isinstance(typed, dict) else {}
            members = {
                child.name: self._read(child, typed.get(child.name), place.within(child.name, child.name, child.label))
                for child in control.children
            }
            return {name: value for name, value in members.items() if value is not _ABSENT}
        try:
            if control.children:
                return self._items(control, typed if isinstance(typed, list) else [], place)
            return self._value(control, clean(str(typed)).strip(), place)
        except Refused as refusal:
            readings = refusal.readings if isinstance(refusal, Ambiguous) else []
            self.problems.append(Remark(place.typed, place.label, str(refusal), readings))
            return _ABSENT

    def _blank(self, control: Control, place: _Place) -> Any:
        if control.may_be_empty:
            return [] if control.kind == "list" else {}
        if control.nullable:
            return None
        if control.required and control.kind == "text":
            return ""
        if control.required:
            self._missing.append(
                Remark(
                    place.typed, place.label, gettext("Choose one.") if control.choices else gettext("Fill this in.")
                )
            )
        return _ABSENT

    def _items(self, control: Control, typed: list[Any], place: _Place) -> Any:
        filled = [(row, item) for row, item in enumerate(typed) if not _is_blank(item)]
        items = [
            self._read(control.children[0], item, place.within(row, number, gettext("row %d") % (row + 1)))
            for number, (row, item) in enumerate(filled)
        ]
        if control.kind == "list":
            return items
        if len(named := {item.get("name"): item.get("value") for item in items}) < len(items):
            raise Refused(gettext("Each row needs a name of its own."))
        return named

    def _value(self, control: Control, text: str, place: _Place) -> Any:
        if control.kind == "text":
            return text
        if control.kind == "date":
            day = read_date(text)
            self._note(place, text, in_words(day), also=day.isoformat())
            return day.isoformat()
        if control.kind in ("number", "integer"):
            unit = control.unit or _unit_in(f"{control.label} {control.help}")
            number = read_number(text, unit=unit, whole=control.kind == "integer")
            if not text.replace(".", "", 1).removeprefix("-").isdigit():
                self._note(place, text, for_reading(plain(number)))
            return number
        try:
            return parse_json(text.encode(), "What you typed")
        except Refused:
            if control.takes_text and text[0] not in "[{":
                return text
            if is_translated():
                raise Refused(gettext("What you typed is not valid JSON.")) from None
            raise

    def _note(self, place: _Place, text: str, read: str, also: str = "") -> None:
        if text not in (read, also):
            self.notes.append(Remark(place.typed, place.label, gettext("Read as %s") % read))


def _unit_in(words: str) -> str:
    """For a schema that gives its unit only in a title or description."""
    named = set(re.findall(r"\w+", words.casefold()))
    return next((unit for unit in ("dollars", "usd", "percent") if unit in named), "")


def _is_blank(typed: Any) -> bool:
    if isinstance(typed, dict | list):
        return all(map(_is_blank, typed.values() if isinstance(typed, dict) else typed))
    return typed is None or not str(typed).strip()


def plain(number: float) -> str:
    return f"{Decimal(str(number)):f}"


def fields_for(schema: dict[str, Any], answer: dict[str, Any]) -> dict[str, str]:
    """The fields of a form into which this answer is typed."""
    fields = {}
    for name, control in saved_fields(form_of(schema)):
        with suppress(LookupError):
            fields[name] = json.dumps(_as_typed(control, value_at(answer, name)))
    return fields if Reading(schema, fields).answer == answer else {WHOLE_ANSWER: json.dumps(json.dumps(answer))}


def _as_typed(control: Control, value: Any) -> Any:
    match control.kind, value:
        case "group", dict():
            return {one.name: _as_typed(one, value[one.name]) for one in control.children if one.name in value}
        case "list", list():
            return [_as_typed(control.children[0], item) for item in value]
        case "map", dict():
            return [_as_typed(control.children[0], {"name": name, "value": item}) for name, item in value.items()]
        case "choice" | "json", _:
            return json.dumps(value)
        case "number" | "integer", int() | float() if not isinstance(value, bool):
            return unmistakable(plain(value))
    return "" if value is None else str(value)
