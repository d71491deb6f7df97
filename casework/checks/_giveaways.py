"""Finding expected values that the brief or the schema gives away."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from casework.checks._definitions import Check
from casework.checks._fields import listed
from casework.checks.pointers import choices_of, pointer_to, schemas_at, values_in
from casework.checks.values import as_day, as_number, comparable, is_number, plain_text

_FIGURE = re.compile(r"(?<![\w.,/-])-?\$?(\d[\d,]*(?:\.\d+)?)(?![\w/]|-\w|[.,]\d)")
_DATE = re.compile(r"(?<!\w)(?=(\w{1,9}[-/. ]+\w{1,9}[-/., ]+\d{1,4})(?!\d))")
_SMALLEST_TELLING_NUMBER, _SHORTEST_TELLING_TEXT = 10, 3
_PROSE_KEYWORDS = ("title", "description", "$comment")


class _Text:
    def __init__(self, text: str) -> None:
        spaced = " ".join(text.split())
        self._plain = plain_text(text).replace("_", " ")
        self._numbers = {as_number(figure.rstrip(",")) for figure in _FIGURE.findall(spaced)}
        self._days = set(map(as_day, _DATE.findall(spaced)))

    def mentions(self, value: Any) -> bool:
        """Small whole numbers and very short words turn up by chance, and do not count."""
        if day := as_day(value):
            return day in self._days
        if (number := as_number(value)) is not None:
            return (abs(number) >= _SMALLEST_TELLING_NUMBER or number.denominator > 1) and abs(number) in self._numbers
        if not isinstance(value, str) or len(text := plain_text(value).replace("_", " ")) < _SHORTEST_TELLING_TEXT:
            return False
        return text in self._plain and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", self._plain))


def giveaways(schema: dict[str, Any], checks: Sequence[Check], brief: str) -> list[str]:
    notes = [text for path, text in values_in(schema) if isinstance(text, str) and path[-1] in _PROSE_KEYWORDS]
    texts = {"The brief": _Text(brief), "The schema’s wording": _Text("\n".join(notes))}
    found: dict[tuple[str, str], list[Any]] = {}
    for check in checks:
        for pointer, value in _expected(check):
            nodes = schemas_at(schema, pointer)
            others = [choice for choice in choices_of(nodes) if comparable(choice) != comparable(value)]
            sources = [
                name for name, text in texts.items() if text.mentions(value) and not any(map(text.mentions, others))
            ]
            sources += ["The schema"] * _states(nodes, value, several=bool(others))
            for source in sources:
                if value not in (values := found.setdefault((source, check.id), [])):
                    values.append(value)
        if check.type in ("set", "sequence", "rows") and _states(schemas_at(schema, check.field or ""), check.expect):
            found.setdefault(("The schema", check.id), check.expect)
    return [
        f"{source} gives away {listed(values)}, which “{name}” expects." for (source, name), values in found.items()
    ]


def _expected(check: Check) -> Iterator[tuple[str, Any]]:
    """Rows' keys only say what the rows are about."""
    for expected in (check.expect, *check.also):
        for path, value in values_in(expected):
            is_answer = isinstance(value, str | bool) or is_number(value)
            if is_answer and not (len(path) == 2 and path[1] in (*check.key, *check.ignore)):
                yield (check.field or "") + pointer_to(path), value


def _states(nodes: list[dict[str, Any]], value: Any, *, several: bool = False) -> bool:
    stated = [] if several else choices_of(nodes)
    for node in nodes:
        stated += [node[keyword] for keyword in ("default", "example") if keyword in node]
        stated += node["examples"] if len(node.get("examples", ())) == 1 else []
        stated += [node["minimum"]] if "minimum" in node and node["minimum"] == node.get("maximum") else []
        stated += [node["pattern"].strip("^$").replace("\\", "")] if "pattern" in node else []
    return comparable(value) in map(comparable, stated)
