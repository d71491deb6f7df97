"""Submissions made from a schema alone, without any knowledge of the case."""

import math
from typing import Any

from casework.checks.pointers import branches, choices_of, types_of

_MOST_VALUES = 5_000
_DEEPEST = 12


def first_value_submission(schema: dict[str, Any]) -> dict[str, Any]:
    """Each field's first choice, or else false, the least number from 0, and the shortest text and list allowed."""
    return _Sampler(schema, listing=False).value([schema], 0) or {}


def list_everything_submission(schema: dict[str, Any]) -> dict[str, Any]:
    """The first values, but with every choice in each list."""
    return _Sampler(schema, listing=True).value([schema], 0) or {}


class _Sampler:
    def __init__(self, schema: dict[str, Any], *, listing: bool) -> None:
        self._schema, self._listing, self._made = schema, listing, 0

    def value(self, described: list[Any], depth: int) -> Any:
        nodes = branches(self._schema, described)
        rules = {keyword: value for node in reversed(nodes) for keyword, value in node.items()}
        self._made += 1
        if depth > _DEEPEST or self._made > _MOST_VALUES:
            return None
        if choices := choices_of(nodes):
            return choices[0]
        match next(iter(types_of(nodes)), "object" if "properties" in rules else "array" if "items" in rules else ""):
            case "object":
                return self._object(nodes, depth)
            case "array":
                return self._array(rules, depth)
            case "number" | "integer":
                return _least_number(rules)
            case "string":
                return "2000-01-01" if rules.get("format") == "date" else "x" * min(rules.get("minLength", 0), 10_000)
            case "boolean":
                return False
        return None

    def _object(self, nodes: list[dict[str, Any]], depth: int) -> dict[str, Any]:
        fields = [node.get("properties", {}) for node in nodes]
        required = {name for node in nodes for name in node.get("required", ())}
        # Deep down, only what is required: an optional field may hold the schema itself.
        names = dict.fromkeys(name for some in fields for name in some if depth < 4 or name in required)
        return {name: self.value([some.get(name) for some in fields], depth + 1) for name in names}

    def _array(self, rules: dict[str, Any], depth: int) -> list[Any]:
        items = rules.get("items")
        if first := items if isinstance(items, list) else rules.get("prefixItems"):
            return [self.value([item], depth + 1) for item in first]
        choices, count = choices_of(branches(self._schema, [items])), min(rules.get("minItems", 0), 1000)
        if self._listing and choices:
            return choices
        return choices[:count] + [self.value([items], depth + 1) for _ in range(count - len(choices))]


def _least_number(rules: dict[str, Any]) -> int | float:
    least, most = rules.get("minimum", 0), rules.get("maximum", math.inf)
    above = rules.get("exclusiveMinimum", False)
    if above is not False:  # In draft 4 it is a flag on `minimum`.
        least = math.floor(least if above is True else above) + 1
    return min(max(least, 0), most)
