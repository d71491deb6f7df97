"""Import errors: locating them by file, row and column, and collecting several."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from civi.errors import Refused
from civi.tables import Row

MAX_PROBLEMS = 20

Item = TypeVar("Item")
Result = TypeVar("Result")


class Problems(Refused):
    def __init__(self, messages: list[str]) -> None:
        self.messages = messages[:MAX_PROBLEMS]
        count = f"the first {MAX_PROBLEMS}" if len(messages) >= MAX_PROBLEMS else len(messages)
        lines = "\n  ".join([f"Nothing was imported. Here are {count} problems:", *self.messages])
        super().__init__(lines if len(messages) > 1 else messages[0])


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
    """Give a refusal the file, sheet, row and column."""
    try:
        yield
    except Refused as refusal:
        raise row.problem(column_of(row, *aliases), str(refusal)) from refusal


def column_of(row: Row, *aliases: str) -> str:
    """Of a column's names, the one that the file uses."""
    return next((alias for alias in aliases if alias in row.values), aliases[0] if aliases else "")


def required(row: Row, *aliases: str) -> str:
    if not (value := row.get(*aliases)):
        raise Refused("This is missing.")
    return value


def listed(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
