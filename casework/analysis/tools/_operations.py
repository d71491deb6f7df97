"""Filtering, grouping, joining and calculating. Each makes a table from tables, and none makes more rows than it got.

The exception is a point that lies in several boundaries. Arguments have passed their tool's schema.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from casework.analysis.cities.bundle import BOUNDARIES
from casework.analysis.evidence import ALL, Scope
from casework.analysis.tools._database import CONTAINMENT, Database
from casework.analysis.tools._expressions import Formula, typed_literal
from casework.analysis.tools._tables import Column, Table, derived
from civi.errors import Refused

_Json = dict[str, Any]
OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "between", "in", "not_in", "is_missing", "is_present")
AGGREGATES = {
    "sum": "sum({})",
    "count": "count({})",
    "count_distinct": "count(DISTINCT {})",
    "mean": "avg({})",
    "median": "median({})",
    "min": "min({})",
    "max": "max({})",
    "stddev": "stddev_samp({})",
    "correlation": "nullif(corr({}, {}), 'NaN')",
}
_CONSTANTS = (0, 1, 100, 1000, 10_000, 100_000)
_OF_ANY_TYPE = ("count", "count_distinct", "min", "max")


def filtered(database: Database, table: Table, where: Sequence[_Json]) -> Table:
    tests, columns = [], []
    for condition in where:
        columns.append(column := table.column(condition["column"]))
        operator, given = condition["operator"], condition.get("value")
        if operator.startswith("is_"):
            tests.append(f"{column.sql} IS {'NOT ' * (operator == 'is_present')}NULL")
            scope = Scope(conditions=(f"{column.key} {operator.replace('_', ' ')}",))
        else:
            literals, values = zip(*(typed_literal(one, column.type) for one in _values(operator, given)), strict=True)
            tests.append(f"{column.sql} {_test(operator, literals)}")
            scope = _scope_of_test(database, column, operator, values)
        table = replace(table, columns=table.narrowed(scope))
    return table.then(f"FROM ({table.sql}) WHERE {' AND '.join(tests)}", using=columns) if tests else table


def _values(operator: str, given: Any) -> list[Any]:
    values = given if isinstance(given, list) else [given]
    wanted = 2 if operator == "between" else len(values) if operator.endswith("in") else 1
    if given is None or not values or len(values) != wanted:
        needs = "a list of two values" if wanted == 2 else "a list of values" if "in" in operator else "one value"
        raise Refused(f"The operator {operator} needs {needs}.")
    return values


def _test(operator: str, literals: Sequence[str]) -> str:
    if operator == "between":
        return f"BETWEEN {literals[0]} AND {literals[1]}"
    return f"{operator.replace('_', ' ')} ({', '.join(literals)})"


def _scope_of_test(database: Database, column: Column, operator: str, values: Sequence[Any]) -> Scope:
    if column.role in database.values and operator in ("=", "in", "!=", "not_in"):
        known = set(database.values[column.role])
        if kept := set(values) if operator in ("=", "in") else known - set(values):
            return Scope(**{column.role: ALL if kept == known else tuple(sorted(kept))})
    if column.role == "day" and operator not in ("!=", "not_in"):
        if operator in ("=", "in"):
            return Scope(periods=tuple((day, day) for day in values))
        start = _shifted(values[0], operator == ">") if operator[0] != "<" else date.min.isoformat()
        end = _shifted(values[-1], -(operator == "<")) if operator[0] != ">" else date.max.isoformat()
        return Scope(periods=((start, end),))
    return Scope(conditions=(f"{column.key} {operator} {', '.join(map(str, values))}"[:200],))


def _shifted(day: str, days: int) -> str:
    try:
        return (date.fromisoformat(day) + timedelta(days)).isoformat()
    except OverflowError:
        return day


def arranged(table: Table, sort: Sequence[_Json], limit: int | None) -> Table:
    """Ties are in the order of the keys, and missing values come last."""
    terms = {table.column(one["column"]): one.get("descending", False) for one in sort}
    if terms:
        table = replace(table, order=tuple(f"{column.sql}{' DESC' * down}" for column, down in terms.items()))
    if limit is None:
        return table
    by = ", ".join(f"{column.key}{' descending' * down}" for column, down in terms.items())
    cut = f"first {int(limit)}{f' by {by}' * bool(by)}"
    return table.then(
        f"{table.sorted_sql} LIMIT {int(limit)}" if table.keys else table.sql, using=terms, cuts=(*table.cuts, cut)
    )


def grouped(table: Table, by: Sequence[str], aggregates: Sequence[_Json]) -> Table:
    # A row is the same whether or not others were cut, but a total of the rows is not.
    table = replace(table, columns=table.narrowed(Scope(conditions=table.cuts)), cuts=())
    keys = [table.column(name) for name in dict.fromkeys(by)]
    made = [_aggregate(table, one) for one in aggregates]
    selected = [*(column.sql for column in keys), *(f"{sql} AS {column.sql}" for sql, column in made)]
    sql = f"SELECT {', '.join(selected)} FROM ({table.sql})" + " GROUP BY ALL" * bool(keys)
    columns = (*keys, *(column for _, column in made))
    return table.then(sql, columns=columns, keys=tuple(column.name for column in keys), order=())


def _aggregate(table: Table, asked: _Json) -> tuple[str, Column]:
    function = asked["function"]
    if function == "count" and "column" not in asked:
        inputs = [table.column(name) for name in table.keys] or table.columns
        return "count(*)", derived(asked.get("name", "rows"), "number", f"count({', '.join(table.keys)})", inputs)
    needed = ["column", "other_column"][: AGGREGATES[function].count("{}")]
    if lacking := [name for name in needed if name not in asked]:
        raise Refused(f"The function {function} needs {lacking[0]}.")
    inputs = [table.column(asked[name]) for name in needed]
    if function not in _OF_ANY_TYPE and (wrong := [column for column in inputs if column.type != "number"]):
        raise Refused(f"The function {function} needs numbers, and {wrong[0].name} is of the type {wrong[0].type}.")
    key = f"{function}({', '.join(column.key for column in inputs)})"
    # A sum is the same however its rows were grouped before, and the other functions are not.
    key += f" per {', '.join(table.keys)}" * (function != "sum" and bool(table.keys))
    type = inputs[0].type if function in ("min", "max") else "number"
    column = derived(asked.get("name", f"{function}_{inputs[0].name}"[:60]), type, key[:200], inputs)
    return AGGREGATES[function].format(*(one.sql for one in inputs)), column


def joined(left: Table, right: Table, on: Sequence[str], how: str) -> Table:
    """The caller has seen that no two rows of the right table match alike."""
    pairs = [(left.column(name), right.column(name)) for name in dict.fromkeys(on)]
    if unlike := [ours.name for ours, theirs in pairs if ours.type != theirs.type]:
        raise Refused(f"The column {unlike[0]} has different types in the two tables.")
    ours, theirs = (_scope_of_keys([pair[side] for pair in pairs]) for side in (0, 1))
    taken = {column.name for column in left.columns}
    added = {
        column.sql: replace(column, name=f"{column.name}_right" if column.name in taken else column.name, role="")
        for column in right.narrowed(ours)
        if column.name not in on
    }
    kept = left.columns
    if how == "inner":
        files = ", ".join(sorted({field.partition(":")[0] for column in right.columns for field in column.fields}))
        others = Scope.union(column.scope for column in right.columns).conditions
        kept = left.narrowed(replace(theirs, conditions=(f"matched in {files}", *others, *right.cuts)))
    selected = ["l.*", *(f"r.{sql} AS {column.sql}" for sql, column in added.items())]
    matching = " AND ".join(f"l.{column.sql} = r.{column.sql}" for column, _ in pairs) or "true"
    return left.then(
        f"SELECT {', '.join(selected)} FROM ({left.sql}) l {how} JOIN ({right.sql}) r ON {matching}",
        using=[column for pair in pairs for column in pair],
        columns=(*kept, *added.values()),
        operations=left.operations + right.operations + 1,
        used=left.used | right.used,
        cuts=(*left.cuts, *right.cuts),
    )


def _scope_of_keys(columns: list[Column]) -> Scope:
    """Only the parts that these columns name."""
    parts = {"places": "places", "services": "services", "day": "periods"}
    return Scope(**{parts[one.role]: getattr(one.scope, parts[one.role]) for one in columns if one.role in parts})


def joined_to_boundaries(points: Table, how: str) -> Table:
    if "record" not in points.keys:
        raise Refused(f"Only rows of points.csv, with their record, can be joined to {BOUNDARIES}.")
    # From here on the place is where a point lies, so a choice of recorded units becomes a condition.
    recorded = points.column("record").scope.places
    conditions = (f"recorded in unit {', '.join(recorded)}",) * (recorded != ALL) + ("placed by boundary",)
    columns = [
        replace(column, role="" if column.role == "places" else column.role, scope=replace(column.scope, places=ALL))
        for column in points.narrowed(Scope(conditions=conditions))
    ]
    fields = frozenset([f"{BOUNDARIES}:geometry", "points.csv:latitude", "points.csv:longitude"])
    inside = Column("boundary_unit", "text", "boundary_unit", fields, columns[0].scope, "places")
    sql = f"SELECT l.*, r.unit AS {inside.sql} FROM ({points.sql}) l {how} JOIN {CONTAINMENT} r USING (record)"
    return points.then(sql, using=[inside], columns=(*columns, inside), keys=(*points.keys, inside.name))


def calculated(formula: Formula, expression: str, name: str, shown: Mapping[float, Column]) -> Table:
    """The formula's table with one more column, or a table of one value.

    A number that is typed into the latter has the origin of the latest value `shown` that equals it.
    """
    term, table = formula.compile(expression), formula.table
    copied = [shown[number] for number in formula.numbers if not table and number in shown and number not in _CONSTANTS]
    is_month = term.sql.startswith("strftime(") and [column.role for column in formula.inputs] == ["day"]
    column = derived(name, term.type, name, [*formula.inputs, *copied], "month" * is_month)
    column = replace(
        column, size=len(term.sql) + sum(term.sql.count(one.sql) * one.size for one in set(formula.inputs))
    )
    used = frozenset[str]().union(*(other.used for other in formula.others))
    operations = sum(other.operations for other in formula.others) + 1
    if not table:
        return Table(f"SELECT {term.sql} AS {column.sql}", (column,), (), operations=operations, used=used)
    return table.then(
        f"SELECT *, {term.sql} AS {column.sql} FROM ({table.sql})",
        columns=(*table.columns, column),
        operations=table.operations + operations,
        used=table.used | used,
    )
