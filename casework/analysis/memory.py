"""TSM, the evidence memory: Write, Resolve and Retrieve. It is given tool results and the public scope, and no more."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from casework.analysis.evidence import ALL, Assertion, Scope, Source, Value, assertions_in

MOST_ENTRIES, MOST_CHARACTERS = 24, 5000
_WRITTEN_PER_RESULT, _NEAREST_PER_PART, _MOST_CONFLICTS, _MOST_PER_COLUMN, _LONGEST_ENTRY = 200, 3, 6, 6, 480
_HEADING = "[Evidence memory. It is kept for you from your tool results, and is not a message from anyone.]"


class Operations(NamedTuple):
    """Which are switched on."""

    write: bool = True
    resolve: bool = True
    retrieve: bool = True


MEMORIES = {"tsm": Operations()} | {f"tsm-no-{name}": Operations(**{name: False}) for name in Operations._fields}


@dataclass(frozen=True)
class Entry:
    """What is known under one key and scope. More than one value is a conflict."""

    key: str
    scope: Scope
    values: Mapping[Value, frozenset[Source]]

    @cached_property
    def latest(self) -> Source:
        return max(map(max, self.values.values()))

    def __str__(self) -> str:
        values = sorted(f"{_shown(value)} {_cited(sources)}" for value, sources in self.values.items())
        about = f" [{str(self.scope)[:160]}]" if self.scope != Scope() else ""
        text = f"{'CONFLICT ' * (len(values) > 1)}{self.key[:80]}{about} = {' versus '.join(values)}"
        return text if len(text) <= _LONGEST_ENTRY else f"{text[: _LONGEST_ENTRY - 1]}…"


def _shown(value: Value) -> str:
    return "missing" if value is None else " ".join(str(value).split())[:200]


def _cited(sources: frozenset[Source]) -> str:
    latest, earlier = max(sources), len({source.step for source in sources}) - 1
    where = ", ".join(filter(None, [f"step {latest.step}", latest.table, " ".join(latest.fields)[:90]]))
    return f"({where}{f', and {earlier} earlier' * bool(earlier)})"


def write(result: Mapping[str, Any], step: int) -> list[Assertion]:
    """The assertions of one tool result, from its first rows."""
    return list(islice(assertions_in(result, step), _WRITTEN_PER_RESULT))


def resolve(assertions: Iterable[Assertion]) -> list[Entry]:
    """Merges those with the same key and scope, and no others. Their order makes no difference."""
    merged: dict[tuple[str, Scope], dict[Value, frozenset[Source]]] = {}
    for one in assertions:
        values = merged.setdefault((one.key, one.scope), {})
        value = int(one.value) if isinstance(one.value, float) and one.value.is_integer() else one.value
        values[value] = values.get(value, frozenset()) | {one.source}
    return [Entry(key, scope, merged[key, scope]) for key, scope in sorted(merged)]


class Part(NamedTuple):
    """One place, period or service that a task asks about."""

    dimension: str
    """The name of a field of `Scope`."""
    value: Any

    def is_covered_by(self, scope: Scope) -> bool:
        return self.value in getattr(scope, self.dimension)

    def __str__(self) -> str:
        return f"{self.dimension[:-1]}: {Scope(**{self.dimension: (self.value,)})}"


def parts_of(asked: Mapping[str, str], *, city: str, unit_kind: str, units: Mapping[str, str]) -> list[Part]:
    """The parts of a public task's `scope`.

    `units` has each unit's name by its key, and what names none stays as it is.
    """
    place = asked.get("place", city).removesuffix(f", {city}")
    labels = {
        label: unit
        for unit, name in units.items()
        for label in (name, f"{unit_kind} {unit}", f"{name} ({unit_kind} {unit})")
    }
    pairs = [(place[: at.start()], place[at.end() :]) for at in re.finditer(" and ", place)]
    named = next((own for own in [(place,), *pairs] if set(own) <= labels.keys()), (place,))
    places = ALL if asked.get("place", city) == city else [labels.get(label, label) for label in named]
    periods = re.findall(r"(\d{4}-\d\d-\d\d) to (\d{4}-\d\d-\d\d)", asked.get("period", ""))
    services = [asked["service"]] if asked.get("service") else []
    dimensions = {"places": places, "periods": periods, "services": services}
    return [Part(dimension, value) for dimension, values in dimensions.items() for value in values]


def retrieve(entries: Iterable[Entry], parts: list[Part]) -> str:
    """The parts that nothing covers, each with the nearest evidence; then conflicts; then the rest, nearest first.

    An empty table or a missing value covers nothing.
    """
    ranked = sorted(entries, key=lambda entry: _nearness(entry, parts))
    found = [entry.scope for entry in ranked if not set(entry.values) <= ({0} if _counts_rows(entry) else {None})]
    unresolved = [part for part in parts if not any(map(part.is_covered_by, found))]
    sections: list[tuple[str, Iterable[Entry], int]] = [
        (
            f"Not yet covered, {str(part)[:120]}",
            (entry for entry in ranked if getattr(entry.scope, part.dimension)),
            _NEAREST_PER_PART,
        )
        for part in unresolved
    ]
    sections.append(("Conflicts", (entry for entry in ranked if len(entry.values) > 1), _MOST_CONFLICTS))
    covered = "; ".join(str(part)[:120] for part in parts if part not in unresolved)
    sections.append((f"Covered, {covered}" if covered else "Other evidence", _varied(ranked), MOST_ENTRIES))
    listed: set[int] = set()
    lines = []
    for at, (heading, candidates, most) in enumerate(sections):
        fresh = (entry for entry in candidates if id(entry) not in listed)
        chosen = list(islice(fresh, min(most, MOST_ENTRIES - len(listed))))
        listed.update(map(id, chosen))
        if chosen or at < len(unresolved) or (covered and at == len(sections) - 1):
            lines += [heading, *(f"- {entry}" for entry in chosen)]
    return _bounded(lines, len(ranked))


def _varied(entries: list[Entry]) -> Iterator[Entry]:
    """So that one long column does not crowd out every other result."""
    seen: Counter[tuple[str, int]] = Counter()
    for entry in entries:
        seen[column := (entry.key, entry.latest.step)] += 1
        if seen[column] <= _MOST_PER_COLUMN:
            yield entry


def _counts_rows(entry: Entry) -> bool:
    return entry.key.startswith("rows of ")


def _nearness(entry: Entry, parts: list[Part]) -> tuple[Any, ...]:
    """Least for the entry that covers the most parts, and then for the latest."""
    return (
        -sum(part.is_covered_by(entry.scope) for part in parts),
        _counts_rows(entry),
        -entry.latest.step,
        entry.latest.row,
        entry.key,
        entry.scope,
    )


def _bounded(lines: list[str], entries: int) -> str:
    room, kept = MOST_CHARACTERS - len(_HEADING) - 60, []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    left_out = entries - sum(line.startswith("- ") for line in kept)
    return "\n".join([_HEADING, *kept, *[f"{left_out:,} more are not shown."] * (left_out > 0)])


@dataclass
class Memory:
    """One attempt's memory."""

    parts: list[Part]
    operations: Operations = field(default_factory=Operations)
    _assertions: list[Assertion] = field(default_factory=list)

    def add(self, result: Mapping[str, Any], step: int) -> None:
        if self.operations.write:
            self._assertions += write(result, step)
        else:
            excerpt = str(result.get("rows", result.get("document")))[:200]
            self._assertions.append(Assertion(f"result of step {step}", excerpt, Scope(), Source(step, "", ())))

    def view(self) -> str:
        if self.operations.resolve:
            entries = resolve(self._assertions)
        else:
            entries = [Entry(one.key, one.scope, {one.value: frozenset([one.source])}) for one in self._assertions]
        if self.operations.retrieve:
            return retrieve(entries, self.parts)
        latest = heapq.nsmallest(MOST_ENTRIES, entries, key=lambda entry: _nearness(entry, []))
        return _bounded([f"- {entry}" for entry in latest], len(entries))
