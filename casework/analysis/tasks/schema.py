"""The submission schema. Every task has the same one, so it tells nothing of any task's outcome."""

from typing import Any

from casework.analysis.tasks.contracts import CLAIM_TYPES, OUTCOMES

_TYPED_AS_TEXT = {"x-control": "text"}


def _field(title: str, types: str, description: str, **more: Any) -> dict[str, Any]:
    names = types.split()
    return {"title": title, "type": names if names[1:] else types, "description": description, **more}


def _prose(title: str, description: str) -> dict[str, Any]:
    return _field(title, "string array", description, items={"type": "string"}) | _TYPED_AS_TEXT


_ROW = {
    "type": "object",
    "required": ["unit", "value"],
    "properties": {
        "unit": _field("Unit", "string integer", "Its name or number, as in units.csv.") | _TYPED_AS_TEXT,
        "value": {"title": "Value", "type": "number"},
    },
}
_RESULT = {
    "outcome": _field(
        "Outcome",
        "string",
        "direct: the files give the figure, and support the use that the question states for it.\n"
        "qualified: they give the figure, but do not support that use; give the figure all the same.\n"
        "refusal: the service asked for is not one of their families, or the unit of time is finer than theirs; "
        "give the same figure for the nearest family, or the finest unit of time, that they have.",
        enum=list(OUTCOMES),
    ),
    "value": _field("Value", "number null", "The figure, unless the question asks for a ranking. Counts are exact."),
    "earlier": _field("Earlier count", "number null", "Only for a change: the count in the earlier period."),
    "later": _field("Later count", "number null", "Only for a change: the count in the later period."),
    "ranking": _field(
        "Ranking",
        "array null",
        "Only for a ranking: highest first, and no more units than asked for. "
        "Tied units may come in any order, and any of those tied for the last place will do.",
        items=_ROW,
    ),
    "missing": _field(
        "What is missing", "string null", "Only for a refusal: name the service or unit of time that the files lack."
    ),
    "alternative": _field(
        "Used instead", "string null", "Only for a refusal: name the family or unit of time that your figure is for."
    ),
}
_BRIEF = {
    "finding": _prose("Finding", "What you found."),
    "evidence": _prose("Evidence", "The files, fields and figures that it rests on."),
    "limitations": _prose("Limitations", "What it does not show."),
    "claim_type": _field(
        "Claim type",
        "string",
        "The kind of figure that you give, whatever use is planned for it.\n"
        "descriptive: counts or times of recorded requests.\nassociational: how two series move together.\n"
        "proxy: it rests on census estimates or on the point sample.\nunsupported: any refusal.",
        enum=list(CLAIM_TYPES),
    ),
}

SCHEMA: dict[str, Any] = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["structured_result"],
    "x-required": ["analysis_brief"],
    "additionalProperties": False,
    "properties": {
        "structured_result": _field(
            "Result",
            "object",
            "Give the outcome, and the fields that apply. Leave out the others.",
            required=["outcome"],
            additionalProperties=False,
            properties=_RESULT,
        ),
        # An incomplete brief loses its own share of the score, so it must not be a fault of format.
        "analysis_brief": _field(
            "Brief", "object", "Fill in all four parts: a task passes only with all of them.", properties=_BRIEF
        )
        | {"x-required": list(_BRIEF)},
    },
}
