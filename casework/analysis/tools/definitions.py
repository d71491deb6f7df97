"""The tools as a model is told of them. A change here needs a new `HARNESS_VERSION`."""

from typing import Any, NamedTuple

from casework.analysis.tools._operations import AGGREGATES, OPERATORS

PREVIEW_ROWS, MOST_ROWS = 20, 200
_NOT_OFFERED = ("anyOf", "additionalProperties")


class Definition(NamedTuple):
    description: str
    parameters: dict[str, Any]


def without_unions(schema: dict[str, Any]) -> dict[str, Any]:
    """The schema with the first choice of each union, and without keywords of our own.

    Gemini rejects a whole request for a list of types, for `anyOf` beside a description, or for a keyword that it does
    not know. Calls are checked against the full schema, so the other choices still work.
    """
    schema = schema | schema.get("anyOf", [{}])[0]
    plain = {name: value for name, value in schema.items() if name not in _NOT_OFFERED and not name.startswith("x-")}
    if isinstance(plain.get("type"), list):
        plain["type"] = plain["type"][0]
    if "properties" in plain:
        plain["properties"] = {name: without_unions(part) for name, part in plain["properties"].items()}
    if (items := plain.pop("items", None)) and plain.get("type") == "array":
        plain["items"] = without_unions(items)
    return plain


def _object(*required: str, **properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _text(description: str, longest: int = 200) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest, "description": description}


def _list(items: dict[str, Any], description: str, most: int = 12) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most, "description": description}


def _one_of(*choices: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(choices)}


_TABLE = _text("A CSV file, such as requests_daily.csv, or an earlier result, such as t1.")
_COLUMN = _text("A column's name.")
_SINGLE = [{"type": "string", "maxLength": 200}, {"type": "number"}]
_VALUE = {
    "anyOf": [{"type": "array", "items": {"anyOf": _SINGLE}, "maxItems": 400}, *_SINGLE],
    "description": "One value, two for between (both included), or several for in and not_in. Dates are YYYY-MM-DD.",
}
_WHERE = _list(
    _object("column", "operator", column=_COLUMN, operator=_one_of(*OPERATORS), value=_VALUE),
    "Keeps the rows for which all of these hold.",
)
_ARRANGING = {
    "sort": _list(_object("column", column=_COLUMN, descending={"type": "boolean"}), "Orders the result."),
    "limit": {"type": "integer", "minimum": 1, "maximum": 10**9, "description": "Keeps only its first rows."},
}
_AGGREGATE = _object(
    "function",
    function=_one_of(*AGGREGATES),
    column=_text("Leave it out to count rows."),
    other_column=_text("Only for correlation, which is Pearson's over the rows that have both."),
    name=_text("The new column's name. By default it is like sum_requests."),
)

DEFINITIONS = {
    "list_files": Definition(
        "Lists the files, with each table's columns and what they mean.",
        # Gemini rejects an object without properties.
        _object(prefix=_text("Only the files whose paths start with this. Leave it out for all.")),
    ),
    "read_file": Definition(
        "Shows rows of a table or an earlier result, or lines of any other file.",
        _object(
            "path",
            path=_text("A file, or an earlier result, such as t1."),
            offset={"type": "integer", "minimum": 0, "maximum": 10**9, "description": "Rows or lines to skip."},
            limit={"type": "integer", "minimum": 1, "description": f"At most {MOST_ROWS}."},
        ),
    ),
    "filter_rows": Definition(
        "Makes a table of the rows that meet conditions, and can sort it.",
        _object("table", table=_TABLE, where=_WHERE, **_ARRANGING),
    ),
    "group_rows": Definition(
        "Makes a table with a row for each group, after any filter. Missing values are left out of each function.",
        _object(
            "table",
            "aggregates",
            table=_TABLE,
            where=_WHERE,
            by=_list(_COLUMN, "Leave it out for one row over the whole table."),
            aggregates=_list(_AGGREGATE, "The columns to work out.") | {"minItems": 1},
            **_ARRANGING,
        ),
    ),
    "join_tables": Definition(
        "Adds to each row of the left table the columns of its one matching row in the right table. A name that both "
        "have gets _right. With boundaries.geojson on the right and points on the left, it adds boundary_unit: the "
        "unit whose boundary the point lies in.",
        _object(
            "left",
            "right",
            left=_TABLE,
            right=_TABLE,
            on=_list(_COLUMN, "The columns that must be equal. Leave it out for the boundaries, or for a single row."),
            how=_one_of("left", "inner") | {"description": "left, the default, keeps the rows that have no match."},
        ),
    ),
    "calculate": Definition(
        "Works out an expression: once, or with `table` as a new column. It is in Python's syntax, with + - * / **, "
        "comparisons (1 or 0), and, or, not, if-else, abs, sqrt, round, min, max, coalesce(value, if_missing), "
        "month(date), weekday(date) with Monday as 1, days_between(first, second) and "
        "distance_km(latitude, longitude, latitude, longitude). t2.total is the column total of a one-row result t2.",
        _object(
            "expression",
            expression=_text("Such as 100 * (t2.total - t1.total) / t1.total.", 1000),
            table=_TABLE,
            name=_text("The new column's name. By default it is value."),
            **_ARRANGING,
        ),
    ),
}
