"""What changed between two snapshots, line by line and then word by word.

Show it with `{% include "curation/_diff.html" with diff=compare(old.text, new.text) %}` and `css/curation-diff.css`.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from django.utils.html import format_html
from django.utils.safestring import SafeString

CONTEXT = 2
MAX_ROWS = 2000
# difflib's cost grows faster than its input, so it only sees the small gaps between anchors.
_MAX_GAP = 100
_TOKEN = re.compile(r"\s*\S+|\s+")
_MARKUP = {"added": "<ins>{}</ins>", "removed": "<del>{}</del>"}

Kind = Literal["same", "removed", "added", "changed", "skipped"]
_Run = tuple[bool, list[str], list[str]]


@dataclass(frozen=True)
class Row:
    kind: Kind
    parts: list[tuple[Kind, str]]
    skipped: int = 0

    @property
    def before(self) -> str:
        return "".join(text for kind, text in self.parts if kind != "added")

    @property
    def html(self) -> SafeString:
        """The line with its changes marked, and with no white space but its own."""
        return SafeString("".join(format_html(_MARKUP.get(kind, "{}"), text) for kind, text in self.parts))


@dataclass(frozen=True)
class Diff:
    rows: list[Row]
    added: int
    removed: int
    changed: int
    rows_left_out: int


def compare(old: str, new: str) -> Diff:
    runs = _runs(old.split("\n"), new.split("\n"))
    rows: list[Row] = []
    for position, (same, before, after) in enumerate(runs):
        if same:
            rows += _context(before, opens=position == 0, closes=position == len(runs) - 1)
        else:
            rows += _changes(before, after)
    kinds = Counter(row.kind for row in rows)
    return Diff(rows[:MAX_ROWS], kinds["added"], kinds["removed"], kinds["changed"], max(len(rows) - MAX_ROWS, 0))


def _whole(kind: Kind, lines: list[str]) -> list[Row]:
    return [Row(kind, [(kind, line)]) for line in lines]


def _context(lines: list[str], *, opens: bool, closes: bool) -> list[Row]:
    head, tail = 0 if opens else CONTEXT, 0 if closes else CONTEXT
    if (skipped := len(lines) - head - tail) < 2:
        return _whole("same", lines)
    return [*_whole("same", lines[:head]), Row("skipped", [], skipped), *_whole("same", lines[head + skipped :])]


def _changes(before: list[str], after: list[str]) -> Iterator[Row]:
    """Lines that share half their words are shown as one line with its changes marked."""
    removed: list[str] = []
    added: list[str] = []
    for old, new in zip(before, after, strict=False):
        runs = _runs(_TOKEN.findall(old), _TOKEN.findall(new))
        if 2 * sum(len(words) for same, words, _ in runs if same) < min(len(old.split()), len(new.split())):
            removed.append(old)
            added.append(new)
            continue
        yield from _whole("removed", removed) + _whole("added", added)
        removed, added = [], []
        parts: list[tuple[Kind, str]] = []
        for same, was, now in runs:
            parts += [("same", "".join(was))] if same else [("removed", "".join(was)), ("added", "".join(now))]
        yield Row("changed", [part for part in parts if part[1]])
    yield from _whole("removed", removed + before[len(after) :]) + _whole("added", added + after[len(before) :])


def _runs(old: list[str], new: list[str]) -> list[_Run]:
    """Alternating stretches that are the same and that differ."""
    runs: list[_Run] = []
    at_old = at_new = 0
    for old_anchor, new_anchor in [*_anchors(old, new), (len(old), len(new))]:
        anchor = old[old_anchor : old_anchor + 1]
        for same, before, after in [*_gap(old[at_old:old_anchor], new[at_new:new_anchor]), (True, anchor, anchor)]:
            if runs and runs[-1][0] == same:
                runs[-1][1].extend(before)
                runs[-1][2].extend(after)
            elif before or after:
                runs.append((same, list(before), list(after)))
        at_old, at_new = old_anchor + 1, new_anchor + 1
    return runs


def _gap(old: list[str], new: list[str]) -> Iterator[_Run]:
    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    yield True, old[:start], new[:start]
    if before and after and max(len(before), len(after)) <= _MAX_GAP:
        for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, before, after).get_opcodes():
            yield tag == "equal", before[old_from:old_to], after[new_from:new_to]
    else:
        yield False, before, after
    yield True, old[len(old) - end :], new[len(new) - end :]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (one, other) in pairs if one != other), min(len(old), len(new)))


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest series of items that occur once in each and keep their order, as in a patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    place_in_new = {item: position for position, item in enumerate(new)}
    pairs = [(position, place_in_new[item]) for position, item in enumerate(old) if in_old[item] == in_new[item] == 1]
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    series = []
    last = ends[-1] if ends else None
    while last:
        series.append(last)
        last = previous[last]
    return series[::-1]
