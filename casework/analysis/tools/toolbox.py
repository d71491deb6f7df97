"""One attempt's tools over a bundle, and the tables that it has made with them."""

import json
import math
import time
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any, NamedTuple

from casework.analysis.cities.bundle import BOUNDARIES, FILES, MANIFEST, SCHEMA, TABLES, Bundle
from casework.analysis.evidence import ALL, Scope, assertions_in
from casework.analysis.tools import _operations
from casework.analysis.tools._database import SECONDS, database_for
from casework.analysis.tools._expressions import Formula
from casework.analysis.tools._tables import Column, Table, file_table
from casework.analysis.tools.definitions import DEFINITIONS, MOST_ROWS, PREVIEW_ROWS
from casework.checks import format_errors
from civi.errors import Refused

_Json = dict[str, Any]
MOST_CHARACTERS = 16_000
_MOST_TABLES, _DECIMALS = 1000, 6
_DOCUMENTS = {
    BOUNDARIES: "The units' shapes. Join points to it.",
    MANIFEST: "The days that are covered, the sources, and the rows kept and dropped.",
    SCHEMA: "What each column means.",
}


class Reply(NamedTuple):
    text: str
    """What the model gets: JSON, or a line that starts with "Error:"."""
    result: _Json | None = None
    """The same values with each column's origin, for `assertions_in`."""


class Toolbox:
    """The data tools of one attempt.

    `digest` stands for the bundle's content. The same calls in the same order always get the same replies.
    """

    def __init__(
        self, digest: str, load: Callable[[], Bundle], seconds_left: Callable[[], float] = lambda: SECONDS
    ) -> None:
        self._database, self._seconds_left = database_for(digest, load), seconds_left
        self.bundle = self._database.bundle
        self._tables: dict[str, Table] = {}
        self._shown: dict[float, Column] = {}
        self._deadline = 0.0

    def call(self, name: str, arguments: _Json) -> Reply:
        arguments = _without_nulls(arguments)
        self._deadline = time.monotonic() + min(SECONDS, max(self._seconds_left(), 1))
        try:
            if errors := format_errors(DEFINITIONS[name].parameters, arguments):
                raise Refused(" ".join(errors[:5]))
            reply = self._reply(name, arguments)
        except Refused as refusal:
            return Reply(f"Error: {refusal}"[:MOST_CHARACTERS])
        self._note_numbers(reply.result)
        return reply

    def restore(self, name: str, arguments: _Json, result: _Json) -> None:
        """Takes up a stored call that gave this result. It runs no query."""
        if name != "read_file":
            self._tables[result["table"]] = self._plan(name, _without_nulls(arguments), lambda *_: None)
        self._note_numbers(result)

    def _reply(self, name: str, arguments: _Json) -> Reply:
        if name == "list_files":
            return Reply(_as_text(self._listing(arguments.get("prefix", ""))))
        if name == "read_file":
            path, offset = arguments["path"], int(arguments.get("offset", 0))
            is_document = path in FILES and path not in TABLES
            limit = min(int(arguments.get("limit", MOST_ROWS if is_document else 100)), MOST_ROWS)
            return (
                self._document(path, offset, limit)
                if is_document
                else self._show(path, self._find(path), offset, limit)
            )
        if len(self._tables) >= _MOST_TABLES:
            raise Refused(f"One attempt can make {_MOST_TABLES:,} tables.")
        table, label = self._plan(name, arguments, self._require_unique), f"t{len(self._tables) + 1}"
        reply = self._show(label, table, 0, min(int(arguments.get("limit", PREVIEW_ROWS)), MOST_ROWS), arguments)
        self._tables[label] = table
        return reply

    def _plan(self, name: str, given: _Json, require_unique: Callable[[str, list[str]], None]) -> Table:
        def single(label: str) -> Table:
            require_unique(label, [])
            return self._find(label)

        if name == "join_tables":
            left, on, how = self._find(given["left"]), given.get("on", []), given.get("how", "left")
            if given["right"] == BOUNDARIES:
                return _operations.joined_to_boundaries(left, how)
            table = _operations.joined(left, self._find(given["right"]), on, how)
            require_unique(given["right"], on)
        elif name == "calculate":
            formula = Formula(self._find(given["table"]) if "table" in given else None, single)
            table = _operations.calculated(formula, given["expression"], given.get("name", "value"), self._shown)
        else:
            table = _operations.filtered(self._database, self._find(given["table"]), given.get("where", []))
            if name == "group_rows":
                table = _operations.grouped(table, given.get("by", []), given["aggregates"])
        return _operations.arranged(table, given.get("sort", []), given.get("limit"))

    def _find(self, name: str) -> Table:
        if name in TABLES:
            return file_table(self._database, name)
        if name not in self._tables:
            made = f", and the results t1 to t{len(self._tables)}" if self._tables else ""
            raise Refused(f"There is no table {name!r}. There are {', '.join(TABLES)}{made}.")
        return self._tables[name]

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._database.rows(sql, self._deadline - time.monotonic())

    def _require_unique(self, name: str, on: list[str]) -> None:
        table = self._find(name)
        if set(table.keys) <= set(on):
            return
        by = f"GROUP BY {', '.join(table.column(one).sql for one in on)}" if on else ""
        if self._rows(f"SELECT count(*) FROM ({table.sql}) {by} HAVING count(*) > 1 LIMIT 1"):
            alike = f" with the same {', '.join(on)}" if on else ""
            raise Refused(f"{name} has several rows{alike}. Filter or group it first, or join the other way round.")

    def _listing(self, prefix: str) -> _Json:
        files: _Json = {path: _DOCUMENTS.get(path, "A rule on what the data can show.") for path in FILES}
        for path, table in TABLES.items():
            columns = {name: f"{column.type}: {column.meaning}" for name, column in table.columns.items()}
            files[path] = {"holds": table.meaning, "columns": columns}
        # A prefix that fits nothing, such as "." or "data/", lists them all.
        files = {path: about for path, about in files.items() if path.startswith(prefix)} or files
        coverage = self.bundle.manifest["coverage"]
        scope = Scope(ALL, ((coverage["start"], coverage["end"]),), tuple(self._database.values["services"]))
        described = {
            name: value for name, value in self.bundle.manifest.items() if name in ("city", "unit_kind", "absent")
        }
        return described | {"files": files, "provenance": _provenance([SCHEMA, MANIFEST], scope)}

    def _document(self, path: str, offset: int, limit: int) -> Reply:
        if path == BOUNDARIES:
            lines = [json.dumps(feature["properties"], ensure_ascii=False) for feature in self.bundle.features]
        else:
            lines = self.bundle.files[path].decode(errors="replace").splitlines()
        shown = {"file": path, "line_count": len(lines), "provenance": _provenance([path], Scope())}
        text, _ = _fitted(shown, "lines", [line[:2000] for line in lines[offset : offset + limit]])
        return Reply(
            text, {"document": path, "title": lines[0].lstrip("# ")[:100] if path.endswith(".md") and lines else path}
        )

    def _show(self, label: str, table: Table, offset: int, limit: int, arguments: _Json | None = None) -> Reply:
        rows = self._rows(f"FROM ({table.sorted_sql}) LIMIT {limit + 1} OFFSET {offset}")
        is_whole = len(rows) <= limit and not offset
        count = len(rows) if is_whole else self._rows(f"SELECT count(*) FROM ({table.sql})")[0][0]
        scope = Scope.union([*(column.scope for column in table.columns), Scope(conditions=table.cuts)])
        fields = table.used.union(*(column.fields for column in table.columns))
        shown = {
            "table": label,
            "row_count": count,
            "columns": [column.name for column in table.columns],
            "provenance": _provenance(sorted(fields), scope),
        }
        if notes := self._warnings(table, scope, (arguments or {}).get("where", [])):
            shown["notes"] = notes
        text, kept = _fitted(shown, "rows", [list(map(_plain, row)) for row in rows[:limit]])
        columns = [column.as_json() for column in table.columns]
        return Reply(
            text, {"table": label, "row_count": count, "keys": list(table.keys), "columns": columns, "rows": kept}
        )

    def _warnings(self, table: Table, scope: Scope, where: list[_Json]) -> list[str]:
        """Where an absent row does not mean zero."""
        notes, manifest = [], self.bundle.manifest
        for noun, part in (("unit", "places"), ("family", "services")):
            if unknown := sorted(set(getattr(scope, part)) - {*ALL, *self._database.values[part]}):
                notes.append(
                    f"The files have no {noun} {unknown[0]!r}. See {'units' if noun == 'unit' else 'families'}.csv."
                )
        if any(field.startswith(("requests_daily", "closures_daily")) for c in table.columns for field in c.fields):
            tested = [one.get("value") for one in where if one["column"] == "date"]
            days = [str(day) for value in tested for day in (value if isinstance(value, list) else [value]) if day]
            periods = [*scope.periods, *((day, day) for day in days)]
            families = [one for one in manifest["families"] if scope.services == ALL or one in scope.services]
            if not all(self.bundle.covers(*period, one) for period in periods for one in families):
                notes.append(f"Some of these days are missing, not zero. See the coverage in {MANIFEST}.")
        return notes

    def _note_numbers(self, result: _Json | None) -> None:
        for one in assertions_in(result, 0) if result else ():
            if isinstance(one.value, int | float):
                self._shown[abs(one.value)] = Column("", "number", one.key, frozenset(one.source.fields), one.scope)


def _without_nulls(arguments: Any) -> Any:
    """Some models send null for each argument that they leave out."""
    given = {name: value for name, value in arguments.items() if value is not None}
    for name in ("where", "aggregates", "sort"):
        if isinstance(items := given.get(name), list):
            given[name] = [
                {key: value for key, value in item.items() if value is not None} if isinstance(item, dict) else item
                for item in items
            ]
    return given


def _provenance(fields: list[str], scope: Scope) -> _Json:
    parts = {name: "all" if own == list(ALL) else own for name, own in scope.as_json().items()}
    files = sorted({field.partition(":")[0] for field in fields})
    return {"files": files, "fields": [field for field in fields if ":" in field], **parts}


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        rounded = round(value, _DECIMALS) if math.isfinite(value) else None
        return int(rounded) if rounded is not None and rounded.is_integer() and abs(rounded) < 1e15 else rounded
    return value.isoformat() if isinstance(value, date) else value


def _as_text(value: Mapping[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _fitted(shown: _Json, name: str, items: list[Any]) -> tuple[str, list[Any]]:
    """The reply with as many of the items as it has room for, and those items."""
    while len(text := _as_text({name: items} | shown)) > MOST_CHARACTERS:
        if not items:
            raise Refused("Its provenance is too long to show. Use fewer conditions.")
        items = items[: len(items) * 3 // 4]
    return text, items
