"""The format check and the document reader write English, which is stored. These reword it for a participant."""

import re
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext

from casework.documents import Document


def translated_fault(keyword: str, limit: Any) -> str:
    """What breaking one of a schema's keywords means. Without a keyword, the answer is too large to check."""
    with_limit = {
        "minimum": gettext("This must be at least %s."),
        "maximum": gettext("This must be at most %s."),
        "exclusiveMinimum": gettext("This must be more than %s."),
        "exclusiveMaximum": gettext("This must be less than %s."),
        "multipleOf": gettext("This must be a multiple of %s."),
        "minLength": gettext("This is too short. Fewest characters: %s."),
        "maxLength": gettext("This is too long. Most characters: %s."),
        "minItems": gettext("There are too few rows. Fewest: %s."),
        "maxItems": gettext("There are too many rows. Most: %s."),
        "pattern": gettext("This must match the pattern %s."),
        "required": gettext("These fields are needed: %s."),
        "enum": gettext("This must be one of: %s."),
    }
    if keyword in with_limit:
        return with_limit[keyword] % (", ".join(map(str, limit)) if isinstance(limit, list) else limit)
    if keyword == "uniqueItems":
        return gettext("No row may be repeated.")
    if keyword:
        return gettext("This does not fit the schema’s rule “%s”.") % keyword
    return gettext("The answer must be a JSON object that is not too long or too deeply nested.")


def translated_document(document: Document) -> Document:
    """The document in the active language.

    Only what the reader added changes: headers' names, labels and the reason why a part is missing.
    """
    problem = document.problem and gettext("Not all of this file can be shown. Download it to read it.")
    return replace(document, blocks=list(map(_translated_block, document.blocks)), problem=problem)


def _translated_block(block: dict[str, Any]) -> dict[str, Any]:
    if block["type"] not in ("fields", "label"):
        return block
    words = {
        "From": gettext("From"),
        "To": gettext("To"),
        "Date": gettext("Date"),
        "Subject": gettext("Subject"),
        "Attachment": gettext("Attachment"),
        "Sheet": gettext("Sheet"),
        "Header": gettext("Header"),
        "Footer": gettext("Footer"),
        "Footnotes": gettext("Footnotes"),
        "Endnotes": gettext("Endnotes"),
        "Comments": gettext("Comments"),
    }
    if block["type"] == "fields":
        return block | {"rows": [[words.get(name, name), value] for name, value in block["rows"]]}
    if page := re.fullmatch(r"Page (?P<number>\d+) of (?P<total>\d+)", block["text"]):
        return block | {"text": gettext("Page %(number)s of %(total)s") % page.groupdict()}
    name, colon, rest = block["text"].partition(":")
    return block | {"text": words.get(name, name) + colon + rest}
