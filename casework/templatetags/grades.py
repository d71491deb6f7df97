"""What templates/casework/grading/grade.html needs to show a grade."""

import json
from typing import Any

from django import template

from casework.checks import Result
from casework.grading.grades import results_of
from casework.models import Grade
from civi.text import clean

register = template.Library()
_MOST_CHARACTERS = 2000
_TONES = {"passed": "good", "failed": "bad", "incomplete": "bad", "unscored": "warn", "awaiting_review": "accent"}


@register.filter
def status_tone(status: str) -> str:
    return _TONES.get(status, "")


@register.filter
def shown_checks(grade: Grade) -> list[dict[str, Any]]:
    return [_shown(result) for result in results_of(grade)]


def _shown(result: Result) -> dict[str, Any]:
    outcome = {True: ("Passed", "good"), False: ("Failed", "bad"), None: ("Open", "accent")}[result.passed]
    label, tone = ("No verdict", "warn") if result.broke else outcome
    field = "" if result.field == f"/{result.id}" else result.field
    details = list(filter(None, [field, result.rule, "" if result.required else "optional"]))
    shown = {"result": result, "label": label, "tone": tone, "note": clean(result.note), "details": details}
    if table := result.table:
        rows = [
            {
                "state": row["state"],
                "tone": "good" if row["state"] == "right" else "bad",
                "cells": [_cell(row, column) for column in table["columns"]],
            }
            for row in table["rows"]
        ]
        return shown | {"columns": list(map(_text, table["columns"])), "rows": rows}
    return shown | {"expected": _lines(result.expected), "submitted": _lines(result.submitted)}


def _cell(row: dict[str, Any], column: str) -> dict[str, Any]:
    expected, submitted = (_text(row.get(side, {}).get(column)) for side in ("expected", "submitted"))
    return {"expected": expected, "submitted": submitted, "wrong": column in row.get("wrong", ())}


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict):
        pairs = [
            (name, one) for name, item in value.items() for one in (item if item and isinstance(item, list) else [item])
        ]
        value = [f"{name}: {_text(one)}" for name, one in pairs] or "{}"
    if isinstance(value, list):
        more = [f"and {len(value) - 200:,} more"] * (len(value) > 200)
        return [*map(_text, value[:200]), *more] or ["An empty list"]
    return [] if value is None else [_text(value)]


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return clean(text[:_MOST_CHARACTERS]) + "…" * (len(text) > _MOST_CHARACTERS)
