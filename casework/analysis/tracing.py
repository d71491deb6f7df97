"""Finding the tool result behind each figure of a submission. It needs no key, and no Django."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from casework.analysis.evidence import Assertion
from casework.analysis.memory import Part

_MOST_FIGURES = 200
_PARTS = ("structured_result", "analysis_brief")
_NOT_FIGURES = re.compile(
    r"\d{4}-\d\d(?:-\d\d)?"
    r"|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?ember|ober)?\b\.?"
    r"(?: \d\d?(?:[-–]\d\d?)?\b)?"
    r"|\b(?:unit|district|area|ward|step|table|rank|top)s? #?\d+(?:(?:,| and|, and| or) \d+\b(?![,.]\d))*"
    r"|(?:^|[\s(])\d\d?\)|^\s*\d\d?\.\s|#\d+|\b311\b",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,18})?(?!\w|\.\d)", re.ASCII)


class _Figure(NamedTuple):
    field: str
    number: Decimal
    unit: str = ""
    signed: bool = True


def trace(
    answer: Mapping[str, Any], assertions: Iterable[Assertion], *, question: str, parts: list[Part]
) -> list[dict[str, Any]]:
    """Each figure with its `field`, and as `support` the assertion that rounds to it, or None.

    Of several, the one that agrees best with what was asked counts. A value that came from no file supports nothing.
    """
    numeric = [
        (float(one.value), one) for one in assertions if isinstance(one.value, int | float) and one.source.fields
    ]
    numeric.sort(key=lambda pair: abs(pair[0]))
    sizes = [abs(value) for value, _ in numeric]
    traced = []
    for figure in islice(_figures(answer, question), _MOST_FIGURES):
        number = float(figure.number)
        half = 0.5 * 10.0 ** min(int(figure.number.as_tuple().exponent), 0)
        slack = max(half, 5e-7) * (1 + 1e-9)
        near = numeric[bisect_left(sizes, abs(number) - slack) : bisect_right(sizes, abs(number) + slack)]
        matches = [one for value, one in near if not figure.signed or abs(value - number) <= slack]
        best = max(matches, key=lambda one: _fit(one, figure, parts), default=None)
        traced.append({"field": figure.field, "figure": str(figure.number), "support": best and _described(best)})
    return traced


def _fit(one: Assertion, figure: _Figure, parts: list[Part]) -> tuple[Any, ...]:
    words = re.findall(r"\w+", figure.unit)
    return (
        sum(part.is_covered_by(one.scope) for part in parts),
        any(place == figure.unit or place in words for place in one.scope.places),
        not one.key.startswith("rows of "),
        one.value in (float(figure.number), -float(figure.number)),
        -one.source.step,
    )


def _described(one: Assertion) -> dict[str, Any]:
    source = one.source._asdict() | {"fields": list(one.source.fields)}
    return {"key": one.key, "value": one.value, "scope": one.scope.as_json(), **source}


def _figures(answer: Mapping[str, Any], question: str) -> Iterator[_Figure]:
    """The result's numbers, then the brief's, without dates, units' numbers and what the question itself gives."""
    result, brief = (part if isinstance(part := answer.get(name), dict) else {} for name in _PARTS)
    for name, value in result.items():
        for at, row in enumerate(value if isinstance(value, list) else ()):
            if isinstance(row, dict) and _is_number(row.get("value")):
                yield _Figure(f"{name}/{at}", Decimal(str(row["value"])), str(row.get("unit")))
        if _is_number(value):
            yield _Figure(name, Decimal(str(value)))
    years = re.findall(r"(\d{4})-\d\d", question)
    given = {*_numbers(question), *map(Decimal, years)}
    for name, prose in brief.items():
        text = "\n".join(map(str, prose)) if isinstance(prose, list) else str(prose)
        for number in dict.fromkeys(_numbers(text)):
            if number not in given:
                yield _Figure(name, number, signed=False)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _numbers(text: str) -> list[Decimal]:
    return [Decimal(found.replace(",", "")) for found in _NUMBER.findall(_NOT_FIGURES.sub(" ", text))]
