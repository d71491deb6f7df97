"""The editor's inputs. Each holds one text, which is saved whether it is valid or not."""

import re
from collections.abc import Iterator
from typing import Any

from django import forms

from casework.authoring._building import name_of
from casework.authoring._items import FIELDS, SCALARS, TYPES, Inputs, Item, default_role, inputs_by_item
from casework.models import CaseDraft

_SPARE_ROWS = 3
_ITEM_INPUT = re.compile(r"f\d{1,3}-(r\d{1,3}-c\d\d?|(c\d\d?-)?[a-z]{1,12})")
_WEIGHTS = [("required", "Required to pass"), ("optional", "Counts in the score only"), ("none", "Not checked")]
_ROLES = [("checked", "Checked"), ("key", "Identifies the row"), ("none", "Not checked")]
_YES_NO = [("", "Choose"), ("yes", "Yes"), ("no", "No")]


def is_input(name: str) -> bool:
    """Whether a draft could have an input of this name. A tab that is out of date may have more rows than this one."""
    return bool(_ITEM_INPUT.fullmatch(name)) or name in _case_inputs()


def _line(label: str, help_text: str = "", **attrs: str) -> forms.Field:
    return forms.CharField(label=label, help_text=help_text, widget=forms.TextInput(attrs))


def _lines(label: str, help_text: str = "", rows: int = 3) -> forms.Field:
    return forms.CharField(label=label, help_text=help_text, widget=forms.Textarea({"rows": rows}))


def _select(label: str, choices: list[tuple[str, str]], initial: str = "") -> forms.Field:
    return forms.ChoiceField(label=label, choices=choices, initial=initial or choices[0][0])


def _date(label: str) -> forms.Field:
    return forms.CharField(label=label, widget=forms.DateInput({"type": "date", "max": "9999-12-31"}))


def _value(kind: str, label: str) -> forms.Field:
    return _select(label, _YES_NO) if kind == "yesno" else _date(label) if kind == "date" else _line(label)


def _case_inputs() -> dict[str, forms.Field]:
    return {
        "title": _line("Title"),
        "function": _line("Function", "Such as Accounting."),
        "family": _line("Family", "Variants of one job share it."),
        "tags": _lines("Tags", "One a line.", rows=1),
        "from": _line("From"),
        "to": _line("To"),
        "date": _date("Date"),
        "subject": _line("Subject"),
        "body": _lines("Message", "Ask for the work as a colleague would. Give no answer away.", rows=9),
        "explanation": _lines("Explanation", "Reviewers read it after they have solved the case.", rows=8),
    }


def _item_inputs(kind: str) -> Iterator[tuple[str, forms.Field]]:
    if kind in FIELDS:
        yield "label", _line("Name")
        yield "help", _lines("Instructions", rows=1)
    if kind == "number":
        yield "unit", _line("Unit", placeholder="Such as US dollars")
    if kind in ("choice", "list"):
        yield "choices", _lines("Choices", "One a line." + " Leave it empty for free text." * (kind == "list"))
    if kind in SCALARS:
        yield "answer", _value(kind, "Right answer")
    match kind:
        case "number":
            yield "tolerance", _line("Tolerance, either way", placeholder="0")
        case "text" | "choice":
            yield "also", _lines("Also accept", "One a line. Case and spacing never matter.", rows=1)
        case "list":
            yield "answer", _lines("Right answer", "One item a line.")
            yield "order", _select("Order", [("set", "Any order"), ("sequence", "This order")])
        case "document":
            yield "path", _line("File to hand in", "Word, PDF or text.", placeholder="Such as letter.docx")
            yield "contains", _lines("Texts it must have", "One a line.")
            yield "omits", _lines("Texts it must omit", "One a line. Hidden text counts.")
        case "rubric":
            yield "rubric", _lines("Rubric", "Two reviewers must both find that the work meets it.")
            yield "path", _line("File it is about", "If there is one.")
        case "script":
            yield "code", _lines("Python", "It runs in a sandbox, as docs/checks.md describes.", rows=8)
    if kind != "kept":
        yield "weight", _select("Grading", _WEIGHTS if kind in FIELDS else _WEIGHTS[:2])


def _column_inputs(at: int) -> dict[str, forms.Field]:
    return {
        "label": _line("Column name"),
        "type": _select("Type", [(kind, TYPES[kind]) for kind in SCALARS]),
        "role": _select("Use", _ROLES, default_role(f"c{at}")),
        "unit": _line("Unit"),
        "tolerance": _line("Tolerance, either way", placeholder="0"),
        "choices": _lines("Choices", "One a line.", rows=2),
        "help": _lines("Instructions", rows=1),
    }


class DraftForm(forms.Form):
    """The case editor's inputs. Never bound: it only draws the inputs. `cards` has them by item."""

    use_required_attribute = False

    def __init__(self, draft: CaseDraft) -> None:
        super().__init__(initial=draft.typed)
        self.fields |= _case_inputs()
        inputs_of = inputs_by_item(draft.typed)
        self.cards = [self._card(item, inputs_of(item)) for item in draft.items]

    def _add(self, name: str, field: forms.Field) -> forms.BoundField:
        self.fields[name] = field
        return self[name]

    def _card(self, item: Item, inputs: Inputs) -> dict[str, Any]:
        prefix, columns = item["id"], range(item.get("columns", 0))
        card = item | {"name": name_of(item, inputs), "type_name": TYPES.get(item["type"]), "file": inputs["path"]}
        card["inputs"] = [self._add(f"{prefix}-{suffix}", field) for suffix, field in _item_inputs(item["type"])]
        card["columns"] = [
            {suffix: self._add(f"{prefix}-c{at}-{suffix}", field) for suffix, field in _column_inputs(at).items()}
            for at in columns
        ]
        rows = range(max(inputs.filled_rows(), default=-1) + 1 + _SPARE_ROWS if columns else 0)
        card["rows"] = [[self._add(f"{prefix}-r{row}-c{at}", _cell(row, at)) for at in columns] for row in rows]
        return card

    def texts(self) -> dict[str, str]:
        """What each input shows."""
        return {name: self[name].initial or "" for name in self.fields}


def _cell(row: int, column: int) -> forms.Field:
    return _line("", **{"aria-label": f"Row {row + 1}, column {column + 1}"})
