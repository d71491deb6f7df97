"""The form that a schema describes, as a tree of controls that static/js/desk-form.js draws."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext

from casework.checks.pointers import branches, choices_of, pointer_to, referenced, types_of

WHOLE_ANSWER = "json"
"""The field for the whole answer as JSON. Every other field is named by its JSON Pointer."""
_MOST_CONTROLS = 600
_DEEPEST = 20
_Parts = list[dict[str, Any]]


@dataclass
class Control:
    kind: str
    """text, number, integer, date, choice, group, list, map (a list of names and values), or json for all else."""
    name: str
    label: str
    help: str = ""
    unit: str = ""
    required: bool = False
    nullable: bool = False
    choices: list[tuple[str, str]] = field(default_factory=list)
    """Each value as JSON, and its label."""
    children: list["Control"] = field(default_factory=list)
    """A group's members, or the one item of a list or map."""
    takes_text: bool = False
    """For json: what is not JSON is taken as text."""
    may_be_empty: bool = False
    """For a list or map: with no items it is handed in empty, not left out."""


def form_of(schema: dict[str, Any]) -> Control:
    """A group, which has no members if the schema names none."""
    root = _Builder(schema).control(schema, "", required=True, above=())
    return root if root.kind == "group" else Control("group", "", root.label, root.help, required=True)


def saved_fields(group: Control, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Control]]:
    """The controls that are saved and merged one by one, with their names. A list is saved whole."""
    for child in group.children:
        if child.kind == "group":
            yield from saved_fields(child, (*path, child.name))
        else:
            yield pointer_to((*path, child.name)), child


def label_of(name: str) -> str:
    words = name.replace("_", " ").strip() or gettext("Unnamed")
    return words[0].upper() + words[1:]


def text_of(value: Any) -> str:
    if isinstance(value, bool) or value is None:
        return {True: gettext("Yes"), False: gettext("No"), None: gettext("None")}[value]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class _Builder:
    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema, self._count = schema, 0

    def control(self, node: Any, name: str, *, required: bool, above: tuple[int, ...]) -> Control:
        """`above` has the parts that enclose this one, so that a schema that holds itself ends in a JSON field."""
        self._count += 1
        certain, possible = self._certain(node), branches(self._schema, [node])
        stated = set(types_of(certain) or types_of(possible))
        control = Control(
            "json",
            name,
            _first(certain, "title") or label_of(name),
            _first(certain, "description"),
            _first(possible, "x-unit", "unit", "units"),
            required,
            nullable="null" in stated,
            takes_text=not stated or "string" in stated,
        )
        types = stated - {"null"} or _implied_types(possible)
        containers = [id(part) for part in possible if part.keys() & {"properties", "items", "additionalProperties"}]
        if choices := _choices(certain, possible) or [*([(True, ""), (False, "")] * (types == {"boolean"}))]:
            choices += [(None, "")] * control.nullable
            labels = {json.dumps(value): title or text_of(value) for value, title in choices}
            control.kind, control.choices, control.nullable = "choice", list(labels.items()), False
        elif types == {"string"} or ("string" in types and _first(certain, "x-control") == "text"):
            control.kind = "date" if _first(possible, "format") == "date" else "text"
        elif types and types <= {"number", "integer"}:
            control.kind = "number" if "number" in types else "integer"
        elif self._count < _MOST_CONTROLS and len(above) < _DEEPEST and not set(containers) & set(above):
            if types == {"object"}:
                self._fill_object(control, certain, possible, (*above, *containers))
            elif types == {"array"}:
                self._fill_list(control, possible, (*above, *containers))
        return control

    def _fill_object(self, control: Control, certain: _Parts, possible: _Parts, above: tuple[int, ...]) -> None:
        required = {name for part in certain for name in _required_by(part)}
        for name in dict.fromkeys(name for part in possible for name in part.get("properties", {})):
            always, sometimes = (
                [part["properties"][name] for part in parts if name in part.get("properties", {})]
                for parts in (certain, possible)
            )
            if False not in always:
                node = {"allOf": always} if always else {"anyOf": sometimes}
                control.children.append(self.control(node, name, required=name in required, above=above))
        values = [part["additionalProperties"] for part in possible if part.get("additionalProperties")]
        if control.children:
            control.kind = "group"
        elif values:
            value = self.control({"anyOf": values}, "value", required=True, above=above)
            value.label = gettext("Value") if value.label == label_of("value") else value.label
            row = Control(
                "group",
                "",
                "",
                required=True,
                children=[Control("text", "name", gettext("Name"), required=True), value],
            )
            control.kind, control.children, control.may_be_empty = "map", [row], control.required

    def _fill_list(self, control: Control, possible: _Parts, above: tuple[int, ...]) -> None:
        items = [part["items"] for part in possible if "items" in part]
        if not any("prefixItems" in part or isinstance(part.get("items"), list) for part in possible):
            node = items[0] if len(items) == 1 else {"anyOf": items}
            item = self.control(node, control.label, required=True, above=above)
            item.unit = item.unit or control.unit
            control.kind, control.children = "list", [item]
            control.may_be_empty = control.required or not any(part.get("minItems") for part in possible)

    def _certain(self, node: Any) -> _Parts:
        """The parts that apply whatever the answer is."""
        found: dict[int, dict[str, Any]] = {}
        waiting = [node]
        while waiting:
            if isinstance(part := waiting.pop(0), dict) and id(part) not in found:
                found[id(part)] = part
                waiting += [referenced(self._schema, part["$ref"])] if "$ref" in part else []
                waiting += part.get("allOf", [])
                waiting += part["anyOf"] if len(part.get("anyOf", ())) == 1 else []
        return list(found.values())


def _required_by(part: dict[str, Any]) -> list[str]:
    """`x-required` has what the form asks for although the format check does not."""
    asked = part.get("x-required")
    return [*part.get("required", ()), *map(str, asked if isinstance(asked, list) else ())]


def _first(parts: _Parts, *keywords: str) -> str:
    return next((part[word] for part in parts for word in keywords if isinstance(part.get(word), str)), "")


def _implied_types(parts: _Parts) -> set[str]:
    implied = {"properties": "object", "items": "array"}
    return {kind for keyword, kind in implied.items() if any(keyword in part for part in parts)}


def _choices(certain: _Parts, possible: _Parts) -> list[tuple[Any, str]]:
    """Each allowed value and its title, or none if other values are allowed too."""
    if not choices_of(certain):
        sure = set(map(id, certain))
        others = [part for part in possible if id(part) not in sure and not choices_of([part])]
        if set(types_of(others)) - {"null"}:
            return []
    titles = {json.dumps(part["const"]): _first([part], "title") for part in possible if "const" in part}
    values = choices_of(certain) or choices_of(possible)
    return [(value, titles.get(json.dumps(value), "") if len(values) > 1 else "") for value in values]
