"""Comparing two reports, figure by figure."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaluation.files.bundle import layout

ABSENT = "(absent)"


class Figure(NamedTuple):
    path: tuple[str | int, ...]
    place: str
    """The path in words."""
    first: Any
    second: Any

    @property
    def differs(self) -> bool:
        if isinstance(self.first, float | int) and isinstance(self.second, float):
            return not math.isclose(self.first, self.second, abs_tol=1e-9)
        if {"name", "hidden_runs"} & set(self.path) and isinstance(self.first, str) and isinstance(self.second, str):
            return _parts(self.first) != _parts(self.second)
        return self.first != self.second


def _parts(run_name: str) -> list[str]:
    """The order of a run's details, and its id, depend on the database that it was in."""
    return sorted(re.split(r", | \(|\)", re.sub(r"\brun \d+\)", "run)", run_name)))


def figures(first: Any, second: Any, path: tuple[str | int, ...] = (), place: str = "") -> Iterator[Figure]:
    """The values that stand at the same path in both."""
    place = place or f"{layout.REPORT},"
    if isinstance(first, dict) and isinstance(second, dict):
        named = f" ({second['model']}, {second['condition']})" if "condition" in second else ""
        for key in first | second:
            yield from figures(first.get(key, ABSENT), second.get(key, ABSENT), (*path, key), f"{place}{named} {key}")
    elif isinstance(first, list) and isinstance(second, list | tuple) and len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from figures(*pair, (*path, index), f"{place} {index + 1}")
    else:
        yield Figure(path, place, first, second)


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 70 else f"{text[:70]}…"
