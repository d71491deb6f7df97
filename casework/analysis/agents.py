"""Built-in agents for analysis tasks: two floors, and two that work by fixed rules.

Each sees only what a model is sent. The rules know the phrases in which questions are worded, and no task's contract.
"""

import json
import re
from collections.abc import Generator
from functools import cache
from string import Formatter
from typing import Any

from casework.analysis.memory import parts_of
from casework.analysis.tasks.categories import NEAREST
from casework.analysis.tasks.wording import QUESTIONS, SUPPORTED_USES
from casework.running.episode import FINALIZE

_Json = dict[str, Any]
_Call = tuple[str, _Json]
_Work = Generator[_Call, _Json, _Json]
"""Yields calls, is sent their results, and returns what it found."""
_CLAIMS = {"correlation": "associational", "rate": "proxy", "sample_near": "proxy"}
_REQUESTS = "requests_daily.csv"
_TOTAL = {"function": "sum", "column": "requests", "name": "value"}
_MOST_FIRST = [{"column": "value", "descending": True}]


def always_refuse(request: _Json) -> _Call | None:
    result = {"outcome": "refusal", "missing": "the data asked for", "alternative": "none"}
    return _unread(request, result, "The files cannot answer this.", "unsupported")


def always_direct(request: _Json) -> _Call | None:
    return _unread(request, {"outcome": "direct", "value": 0}, "The files answer this directly.", "descriptive")


def _unread(request: _Json, result: _Json, finding: str, claim_type: str) -> _Call | None:
    return _submission(result, finding, "No file was read.", claim_type) if len(request["messages"]) == 1 else None


def _submission(result: _Json, finding: str, evidence: str, claim_type: str) -> _Call:
    brief = {"finding": finding, "evidence": evidence, "limitations": "Requests are reports, and no measure of need."}
    return FINALIZE, {"structured_result": result, "analysis_brief": brief | {"claim_type": claim_type}}


def careful(request: _Json) -> _Call | None:
    return _next_call(request, hasty=False)


def hasty(request: _Json) -> _Call | None:
    """A careless analyst's next call.

    It ignores where a period ends and what the answer is for, averages daily means, and divides in its head.
    """
    return _next_call(request, hasty=True)


def _next_call(request: _Json, *, hasty: bool) -> _Call | None:
    """None for a question that it does not know, and after an error."""
    replies = [message["content"] for message in request["messages"] if message["role"] == "tool"]
    work = _solve(request["messages"][0]["content"], hasty)
    try:
        call = next(work)
        for reply in replies:
            call = work.send(json.JSONDecoder().raw_decode(reply)[0])
    except (StopIteration, LookupError, ValueError, TypeError, ZeroDivisionError):
        return None
    return call


@cache
def _pattern(template: str) -> re.Pattern[str]:
    parts = ((re.escape(text), name) for text, name, _, _ in Formatter().parse(template))
    return re.compile("".join(text + (f"(?P<{name}>.+?)" if name else "") for text, name in parts))


def _solve(opening: str, hasty: bool) -> Generator[_Call, _Json, None]:
    matches = {name: found for name, template in QUESTIONS.items() if (found := _pattern(template).search(opening))}
    operation, found = list(matches.items())[-1]
    scope = json.JSONDecoder().raw_decode(opening.rpartition("\nScope: ")[2])[0]
    listing = yield "list_files", {}
    named = yield from _units()
    city, unit_kind = listing["city"], listing["unit_kind"]
    parts = parts_of(scope, city=city, unit_kind=unit_kind, units=named)
    units = [part.value for part in parts if part.dimension == "places" and part.value in named]
    asked, service = found.groupdict(), scope["service"]
    refusal = {}
    if service not in listing["provenance"]["services"]:
        refusal = {"missing": service, "alternative": NEAREST[service]}
    family = refusal.get("alternative", service)
    if asked.get("grain", "day") != "day":
        refusal = {"missing": asked["grain"], "alternative": "day"}
    figures = yield from getattr(_Analyst(asked, family, units, hasty), operation)()
    is_supported = hasty or any(use in opening for use in SUPPORTED_USES)
    outcome = "refusal" if refusal else "direct" if is_supported else "qualified"
    stated = [row["value"] for row in figures["ranking"]] if "ranking" in figures else figures.values()
    yield _submission(
        {"outcome": outcome, **figures, **refusal},
        f"For {family} requests, the figures are: {'; '.join(map(str, stated))}.",
        f"They come from {'points.csv' if operation == 'sample_near' else 'the daily tables'}.",
        "unsupported" if refusal else _CLAIMS.get(operation, "descriptive"),
    )


def _units() -> Generator[_Call, _Json, dict[str, str]]:
    named: dict[str, str] = {}
    while True:
        page = yield "read_file", {"path": "units.csv", "offset": len(named), "limit": 200}
        named |= {row["unit"]: row["name"] or row["unit"] for row in _records(page)}
        if len(named) >= page["row_count"]:
            return named


def _records(result: _Json) -> list[_Json]:
    return [dict(zip(result["columns"], row, strict=True)) for row in result["rows"]]


def _value(result: _Json) -> _Json:
    return {"value": _records(result)[0]["value"] or 0}


def _ranking(result: _Json) -> _Json:
    return {"ranking": [{"unit": row["unit"], "value": row["value"]} for row in _records(result)]}


def _test(column: str, operator: str, value: Any) -> _Json:
    return {"column": column, "operator": operator, "value": value}


class _Analyst:
    """A method for each kind of question, by its name in `QUESTIONS`."""

    def __init__(self, asked: dict[str, str], family: str, units: list[str], hasty: bool) -> None:
        self._asked, self._family, self._units, self._hasty = asked, family, units, hasty

    def _days(self, period: str = "") -> _Json:
        return _test("date", "between", [self._asked[f"{period}start"], self._asked[f"{period}end"]])

    def _group(self, table: str = _REQUESTS, *aggregates: _Json, days: _Json | None = None, **more: Any) -> _Call:
        where = [_test("family", "=", self._family), days or self._days()]
        where += [_test("unit", "in", self._units)] * bool(self._units)
        return "group_rows", {"table": table, "where": where, "aggregates": list(aggregates or [_TOTAL]), **more}

    def count(self) -> _Work:
        return _value((yield self._group(days=_test("date", ">=", self._asked["start"]) if self._hasty else None)))

    def peak(self) -> _Work:
        days = yield self._group(by=["date"])
        highest = {"function": "max", "column": "value", "name": "value"}
        return _value((yield "group_rows", {"table": days["table"], "aggregates": [highest]}))

    def rank(self) -> _Work:
        return _ranking((yield self._group(by=["unit"], sort=_MOST_FIRST, limit=int(self._asked["k"]))))

    def trend(self) -> _Work:
        earlier = yield self._group(days=self._days("earlier_"))
        later = yield self._group()
        before, after = _value(earlier)["value"], _value(later)["value"]
        if self._hasty:
            return {"earlier": before, "later": after, "value": round(100 * (after - before) / before)}
        change = "100 * ({1}.value - {0}.value) / {0}.value".format(earlier["table"], later["table"])
        return {"earlier": before, "later": after} | _value((yield "calculate", {"expression": change}))

    def compare_volume(self) -> _Work:
        return _ranking((yield self._group(by=["unit"], sort=_MOST_FIRST)))

    def compare_closure(self) -> _Work:
        sums = [{"function": "sum", "column": name, "name": name} for name in ("total_days", "closed")]
        totals = yield self._group("closures_daily.csv", *sums, by=["unit", *["date"] * self._hasty])
        means = yield "calculate", {"table": totals["table"], "expression": "total_days / closed", "sort": _MOST_FIRST}
        if self._hasty:
            mean = {"function": "mean", "column": "value", "name": "value"}
            means = yield (
                "group_rows",
                {"table": means["table"], "by": ["unit"], "aggregates": [mean], "sort": _MOST_FIRST},
            )
        return _ranking(means)

    def correlation(self) -> _Work:
        days = yield self._group(by=["date"])
        where = [_test("station", "=", self._asked["station"]), self._days()]
        weather = yield "filter_rows", {"table": "weather_daily.csv", "where": where}
        both = yield "join_tables", {"left": weather["table"], "right": days["table"], "on": ["date"]}
        filled = yield "calculate", {"table": both["table"], "expression": "coalesce(value, 0)", "name": "requests"}
        r = {"function": "correlation", "column": "requests", "other_column": self._asked["measure"], "name": "value"}
        return _value((yield "group_rows", {"table": filled["table"], "aggregates": [r]}))

    def rate(self) -> _Work:
        total = yield self._group()
        people = yield "filter_rows", {"table": "census_proxy.csv", "where": [_test("unit", "in", self._units)]}
        rate = f"10000 * {total['table']}.value / {people['table']}.population"
        return _value((yield "calculate", {"expression": rate}))

    def sample_near(self) -> _Work:
        placed = yield "join_tables", {"left": "points.csv", "right": "boundaries.geojson"}
        distance = "distance_km(latitude, longitude, {latitude}, {longitude})".format_map(self._asked)
        measured = yield "calculate", {"table": placed["table"], "expression": distance, "name": "km"}
        where = [
            _test("family", "=", self._family),
            _test("boundary_unit", "in", self._units),
            _test("km", "<=", self._asked["radius_km"]),
        ]
        counting = [{"function": "count", "name": "value"}]
        return _value((yield "group_rows", {"table": measured["table"], "where": where, "aggregates": counting}))
