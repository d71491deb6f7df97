"""An answer as people read it, for casework/desk/_answer.html."""

import json
from typing import Any

from django.utils.translation import gettext

from casework.desk._answers import plain
from casework.desk._controls import Control, form_of, label_of, text_of
from casework.desk.numbers import for_reading

_DEEPEST = 6


def shown_answer(schema: dict[str, Any], answer: Any) -> dict[str, Any]:
    """A node with `text`, with `columns` and `rows`, or with `members` that each have a `label`. Any JSON will do."""
    return _node(form_of(schema), answer, 0)


def _node(control: Control | None, value: Any, depth: int) -> dict[str, Any]:
    if not isinstance(value, dict | list) or not value or depth > _DEEPEST:
        return {"text": _text(control, value)}
    if isinstance(value, dict):
        members = [(label, _node(child, value[name], depth + 1)) for name, label, child in _members(control, [value])]
        return {"members": [node | {"label": label} for label, node in members]}
    item = control.children[0] if control and control.kind == "list" else None
    if all(isinstance(row, dict) and row.keys() == value[0].keys() and row for row in value):
        columns = _members(item, value)
        rows = [[_node(child, row[name], depth + 1) for name, _, child in columns] for row in value]
        return {"columns": [label for _, label, _ in columns], "rows": rows}
    return {"members": [_node(item, one, depth + 1) | {"label": number} for number, one in enumerate(value, 1)]}


def _members(control: Control | None, values: list[dict[str, Any]]) -> list[tuple[str, str, Control | None]]:
    known = {child.name: child for child in control.children} if control and control.kind == "group" else {}
    names = [name for name in {**known, **values[0]} if name in values[0]]
    return [(name, known[name].label if name in known else label_of(name), known.get(name)) for name in names]


def _text(control: Control | None, value: Any) -> str:
    if value in ("", [], {}):
        return gettext("(empty)")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{for_reading(plain(value))} {control.unit if control else ''}".strip()
    return dict(control.choices if control else ()).get(json.dumps(value)) or text_of(value)
