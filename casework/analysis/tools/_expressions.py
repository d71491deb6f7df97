"""Formulas in Python's syntax, checked for their types and turned into SQL. None is ever run as Python."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from casework.analysis.tools._database import literal
from casework.analysis.tools._tables import Column, Table
from civi.errors import Refused
from civi.text import clean

_DEEPEST, _LONGEST_SQL = 30, 20_000
_HAVERSINE = (
    "(2 * 6371.0088 * asin(sqrt(pow(sin(radians({2} - {0}) / 2), 2)"
    " + cos(radians({0})) * cos(radians({2})) * pow(sin(radians({3} - {1}) / 2), 2))))"
)
_OPERATORS = {
    ast.Add: "{} + {}",
    ast.Sub: "{} - {}",
    ast.Mult: "{} * {}",
    ast.Div: "{} / nullif({}, 0)",
    ast.Pow: "nullif(pow({}, {}), 'NaN')",
}
_COMPARISONS = {ast.Eq: "=", ast.NotEq: "<>", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class _Function(NamedTuple):
    takes: str
    gives: str
    sql: str


_FUNCTIONS = {
    "abs": [_Function("number", "number", "abs({})")],
    "sqrt": [_Function("number", "number", "nullif(sqrt({}), 'NaN')")],
    "round": [_Function("number", "number", "round({})"), _Function("number number", "number", "round({}, {}::INT)")],
    "min": [_Function("number number", "number", "least({}, {})")],
    "max": [_Function("number number", "number", "greatest({}, {})")],
    "coalesce": [_Function("number number", "number", "coalesce({}, {})")],
    "month": [_Function("date", "text", "strftime({}, '%Y-%m')")],
    "weekday": [_Function("date", "number", "isodow({})::DOUBLE")],
    "days_between": [_Function("date date", "number", "date_diff('day', {}, {})::DOUBLE")],
    "distance_km": [_Function("number number number number", "number", _HAVERSINE)],
}


class Term(NamedTuple):
    sql: str
    type: str


def typed_literal(value: Any, type: str) -> tuple[str, Any]:
    """Its SQL, and the value as that type. Unit 7 may be given as a number, and a number as text."""
    try:
        if isinstance(value, bool | list | dict) or value is None:
            raise ValueError
        if type == "date":
            day = date.fromisoformat(str(value))
            return literal(day), day.isoformat()
        if type == "text":
            text = clean(str(int(value) if isinstance(value, float) and value.is_integer() else value))
            return literal(text), text
        if not math.isfinite(number := float(value)):
            raise ValueError
        return literal(number), int(number) if number.is_integer() else number
    except (ValueError, OverflowError):
        wanted = {"date": "a date, written YYYY-MM-DD", "text": "text", "number": "a number"}[type]
        raise Refused(f"{str(value)[:60]!r} is not {wanted}.") from None


@dataclass
class Formula:
    """The translator of a model's expression into SQL.

    `table` gives its columns, and `find` the one-row tables that it names as in t2.total.
    """

    table: Table | None
    find: Callable[[str], Table]
    inputs: list[Column] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    """Those that are typed into it."""
    others: list[Table] = field(default_factory=list)

    def compile(self, text: str) -> Term:
        try:
            tree = ast.parse(text.strip(), mode="eval")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Refused("The expression is not in Python’s syntax, as in 100 * (a - b) / b.") from None
        level: list[ast.AST] = [tree]
        for _ in range(_DEEPEST + 2):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise Refused(f"An expression can nest {_DEEPEST} operations. Work it out in parts.")
        return self._term(tree.body)

    def _term(self, node: ast.expr, expected: str = "") -> Term:
        def number(part: ast.expr) -> str:
            return self._typed(part, "number")

        match node:
            case ast.Constant(value=str() | int() | float() as value):
                kind = expected or ("text" if isinstance(value, str) else "number")
                sql, typed = typed_literal(value, kind)
                self.numbers += [typed] * (kind == "number")
                return Term(sql, kind)
            case ast.Name(id=name) if self.table:
                return self._input(column := self.table.column(name), column.sql)
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                return self._single_value(name, attribute)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return Term(f"({'-' * isinstance(sign, ast.USub)}{number(operand)})", "number")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Term(f"({number(operand)} = 0)::DOUBLE", "number")
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return Term(f"({_OPERATORS[type(operator)].format(number(left), number(right))})", "number")
            case ast.BoolOp(op=joining, values=values):
                word = " AND " if isinstance(joining, ast.And) else " OR "
                return Term(f"({word.join(f'{number(value)} <> 0' for value in values)})::DOUBLE", "number")
            case ast.Compare(left=left, ops=[comparison], comparators=[right]) if type(comparison) in _COMPARISONS:
                first = self._term(left)
                second = self._typed(right, first.type)
                return Term(f"({first.sql} {_COMPARISONS[type(comparison)]} {second})::DOUBLE", "number")
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                chosen = self._term(body)
                other = self._typed(otherwise, chosen.type)
                # Unlike CASE, this gives a missing value where the test is missing.
                return Term(f"list_extract([{other}, {chosen.sql}], 1 + ({number(test)} <> 0)::INT)", chosen.type)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in _FUNCTIONS:
                return self._call(name, arguments)
        raise Refused(
            f"{ast.unparse(node)[:80]!r} cannot be used here. An expression has numbers, the columns of `table`, "
            "values such as t2.total, + - * / **, single comparisons, and, or, not, if-else, and these functions: "
            f"{', '.join(_FUNCTIONS)}."
        )

    def _typed(self, node: ast.expr, wanted: str) -> str:
        term = self._term(node, wanted)
        if term.type != wanted:
            raise Refused(f"{ast.unparse(node)[:80]!r} is of the type {term.type}, and must be of the type {wanted}.")
        return term.sql

    def _input(self, column: Column, sql: str) -> Term:
        self.inputs.append(column)
        return Term(f"{sql}::DOUBLE" if column.type == "number" else sql, column.type)

    def _single_value(self, name: str, attribute: str) -> Term:
        self.others.append(other := self.find(name))
        return self._input(column := other.column(attribute), f"(SELECT {column.sql} FROM ({other.sql}))")

    def _call(self, name: str, arguments: list[ast.expr]) -> Term:
        for function in _FUNCTIONS[name]:
            if len(types := function.takes.split()) == len(arguments):
                parts = [self._typed(node, wanted) for node, wanted in zip(arguments, types, strict=True)]
                if len(sql := function.sql.format(*parts)) > _LONGEST_SQL:
                    raise Refused("The expression is too large. Work it out in parts.")
                return Term(sql, function.gives)
        raise Refused(f"{name} takes: {' or '.join(one.takes.replace(' ', ', ') for one in _FUNCTIONS[name])}.")
