"""Drafts, made through the real actions."""

from casework.authoring.drafts import add_item, save_typed, start_draft

ABOUT = {"title": "Pay invoice 17", "subject": "Invoice 17", "body": "What do we pay?", "explanation": "Subtract."}


def add(draft, kind, **inputs):
    """An underscore in an input's name stands for a hyphen."""
    item = add_item(draft=draft, kind=kind)
    save_typed(draft=draft, typed={f"{item}-{name.replace('_', '-')}": text for name, text in inputs.items()})
    return item


def sound_draft(by):
    draft = start_draft(by=by)
    save_typed(draft=draft, typed=ABOUT)
    add(draft, "number", label="Amount due", unit="dollars", answer="$1,250.00", tolerance="0.01")
    return draft
