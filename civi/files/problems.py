"""Saying where in a file something is wrong, and saying it for many rows at once."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from civi.errors import Refused
from civi.tables import Row
from civi.text import clean_json

MAX_PROBLEMS = 20

Item = TypeVar("Item")
Result = TypeVar("Result")


class Problems(Refused):
    def __init__(self, messages: list[str]) -> None:
        self.messages = messages[:MAX_PROBLEMS]
        self.cut_short = len(messages) >= MAX_PROBLEMS
        count = f"the first {MAX_PROBLEMS}" if self.cut_short else len(messages)
        listed = "\n  ".join([f"Nothing was imported. Here are {count} problems:", *self.messages])
        super().__init__(listed if len(messages) > 1 else messages[0])


def messages_of(refusal: Refused) -> list[str]:
    return refusal.messages if isinstance(refusal, Problems) else [str(refusal)]


def each(items: Iterable[Item], action: Callable[[Item], Result]) -> list[Result]:
    """`map`, but it goes on after a refusal, so that a file need not be mended one row at a time."""
    results, messages = [], []
    for item in items:
        try:
            results.append(action(item))
        except Refused as refusal:
            messages += messages_of(refusal)
            if len(messages) >= MAX_PROBLEMS:
                break
    if messages:
        raise Problems(list(dict.fromkeys(messages)))
    return results


@contextmanager
def reading(row: Row, *aliases: str) -> Iterator[None]:
    """Give a refusal the file, sheet, row and column. Of a column's names, it takes the one that the file uses."""
    try:
        yield
    except Refused as refusal:
        column = next((alias for alias in aliases if alias in row.values), aliases[0] if aliases else "")
        raise row.problem(column, str(refusal)) from refusal


def required(row: Row, *aliases: str) -> str:
    if not (value := row.get(*aliases)):
        raise Refused("This is missing.")
    return value


def structured(value: Any) -> Any:
    """A list or object that a table's cell holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return clean_json(json.loads(value, strict=False, parse_constant=lambda _: None))
        except (ValueError, RecursionError):
            return value
    return value
