"""Values from tool results, each with where it came from. Nothing here uses Django."""

import calendar
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

ALL = ("*",)
Value = float | str | None
Period = tuple[str, str]
"""The first and the last day."""


@dataclass(frozen=True, order=True)
class Scope:
    """What a value is about. A part is empty where it does not apply, as a population has no period."""

    places: tuple[str, ...] = ()
    periods: tuple[Period, ...] = ()
    services: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    """Whatever else chose its rows."""

    @classmethod
    def from_json(cls, parts: Mapping[str, Any]) -> "Scope":
        periods = tuple((start, end) for start, end in parts["periods"])
        return cls(tuple(parts["places"]), periods, tuple(parts["services"]), tuple(parts["conditions"]))

    @classmethod
    def union(cls, scopes: Iterable["Scope"]) -> "Scope":
        """The scope of a value that is worked out from values with these scopes."""
        parts: list[set[Any]] = [set(), set(), set(), set()]
        for scope in scopes:
            for gathered, own in zip(parts, vars(scope).values(), strict=True):
                gathered.update(own)
        return cls(*(ALL if ALL[0] in part else tuple(sorted(part)) for part in parts))

    def as_json(self) -> dict[str, list[Any]]:
        return {name: [list(one) if name == "periods" else one for one in own] for name, own in vars(self).items()}

    def within(self, other: "Scope") -> "Scope":
        """Narrowed by each part that both have, and by the other's conditions."""
        overlaps = {(max(a, c), min(b, d)) for a, b in self.periods for c, d in other.periods}
        return Scope(
            _common(self.places, other.places),
            tuple(sorted(one for one in overlaps if one[0] <= one[1])) if other.periods else self.periods,
            _common(self.services, other.services),
            tuple(sorted({*self.conditions, *other.conditions})),
        )

    def __str__(self) -> str:
        parts = [
            "all units" if self.places == ALL else self.places and f"unit {', '.join(self.places)}",
            " and ".join(start if start == end else f"{start} to {end}" for start, end in self.periods),
            "all families" if self.services == ALL else ", ".join(self.services),
            *self.conditions,
        ]
        return "; ".join(str(part) for part in parts if part)


def _common(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
    if not ours or theirs in ((), ALL):
        return ours
    return theirs if ours == ALL else tuple(name for name in ours if name in theirs)


def _scope_of_value(name: str, role: str, value: Any) -> Scope:
    """The rows in which a column has this value. Its role says which part of a scope it holds, if any."""
    match role if value is not None else "":
        case "places":
            return Scope(places=(value,))
        case "services":
            return Scope(services=(value,))
        case "day":
            return Scope(periods=((value, value),))
        case "month":
            return Scope(periods=((f"{value}-01", f"{value}-{calendar.monthrange(*map(int, value.split('-')))[1]}"),))
    return Scope(conditions=(f"{name} = {value}",))


class Source(NamedTuple):
    step: int
    """As a replay numbers it."""
    table: str
    fields: tuple[str, ...]
    """Each is file:column."""
    row: int = 0
    """Among those shown."""


@dataclass(frozen=True)
class Assertion:
    key: str
    value: Value
    scope: Scope
    source: Source


def assertions_in(result: Mapping[str, Any], step: int) -> Iterator[Assertion]:
    """One for a table's number of rows, then one for each cell shown that does not just name its row."""
    if "document" in result:
        path = result["document"]
        yield Assertion("read", result["title"], Scope(conditions=(path,)), Source(step, "", (path,)))
        return
    columns, table = result["columns"], result["table"]
    scopes = [Scope.from_json(column["scope"]) for column in columns]
    naming = [at for at, column in enumerate(columns) if column["name"] in result["keys"]]
    if naming:
        fields = tuple(sorted({field for at in naming for field in columns[at]["fields"]}))
        files = ", ".join(sorted({field.partition(":")[0] for field in fields}))
        key = f"rows of {files} by {', '.join(result['keys'])}"
        yield Assertion(key, result["row_count"], Scope.union(scopes[at] for at in naming), Source(step, table, fields))
    for number, row in enumerate(result["rows"]):
        narrowing = [_scope_of_value(columns[at]["name"], columns[at]["role"], row[at]) for at in naming]
        for at, (column, scope) in enumerate(zip(columns, scopes, strict=True)):
            if at not in naming or len(naming) == len(columns):
                source = Source(step, table, tuple(column["fields"]), number)
                yield Assertion(column["key"], row[at], reduce(Scope.within, narrowing, scope), source)
