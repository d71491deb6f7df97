"""The format check's messages for a participant who does not work in English."""

from typing import Any

from django.utils.translation import gettext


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
