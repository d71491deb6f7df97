"""How far validators agree, on first and independent verdicts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Count, FilteredRelation, Q, QuerySet, TextField
from django.db.models.functions import Cast, Greatest, Left

from civi.grouping import grouped
from civi.models import Member, Study
from civi.statistics.agreement import Agreement, agreement
from civi.statistics.proportions import Interval, share, wilson
from curation.grid import cells_in_order
from validation.judging.blinding import open_verdicts
from validation.models import CRITERIA, Form, Question
from validation.outcomes import FIRST_PASS

SIDES = ("one", "two")
MOST_DAYS = 31
"""Judging that spans more is shown by the week."""


def compared_questions(study: Study) -> QuerySet[Any]:
    """Questions, in any revision, with both verdicts handed in. Filters reach those as `one` and `two`."""
    verdicts = {
        side: FilteredRelation("verdicts", condition=Q(verdicts__seat=seat)) for seat, side in enumerate(SIDES, 1)
    }
    return (
        Question.objects.alias(**verdicts)
        .filter(Q(one__handed_in_at__isnull=False, two__handed_in_at__isnull=False), study=study)
        # As text, because SQLite would call into Python for every row to make a date.
        .annotate(day=Left(Cast(Greatest("one__given_at", "two__given_at"), TextField()), 10))
    )


class Side(NamedTuple):
    validator: Member
    flags: frozenset[str]


class Pairs(NamedTuple):
    """A number of questions that are alike in all that agreement is broken down by."""

    number: int
    cell: int
    day: date
    first: Side
    second: Side
    form: str = Form.CHOICE


def by_name(member: Member) -> tuple[str, int]:
    return member.name.casefold(), member.pk


def first_pass(study: Study) -> list[Pairs]:
    """Two validators always stand in the order of their names, whoever judged first, because κ depends on it."""
    members = study.members.in_bulk()
    columns = [f"{side}__{field}" for side in SIDES for field in ("validator", *CRITERIA)]
    rows = (
        compared_questions(study)
        .filter(FIRST_PASS)
        .values_list("cell", "day", "form", *columns)
        .annotate(number=Count("pk"))
    )
    found = []
    for cell, day, form, *values, number in rows:
        sides = [
            Side(
                members[validator], frozenset(name for name, passed in zip(CRITERIA, passes, strict=True) if not passed)
            )
            for validator, *passes in (values[: len(values) // 2], values[len(values) // 2 :])
        ]
        first, second = sorted(sides, key=lambda side: by_name(side.validator))
        found.append(Pairs(number, cell, date.fromisoformat(day), first, second, form))
    return found


def table_of(pairs: Iterable[Pairs], criterion: str = "") -> list[list[int]]:
    """Rows are the first validator and columns the second, each accept then reject."""
    table = [[0, 0], [0, 0]]
    for alike in pairs:
        row, column = (
            criterion in side.flags if criterion else bool(side.flags) for side in (alike.first, alike.second)
        )
        table[row][column] += alike.number
    return table


def agreement_table(study: Study) -> list[list[int]]:
    return table_of(first_pass(study))


@dataclass
class Figures:
    """One row of a breakdown."""

    label: str
    table: list[list[int]]
    filters: dict[str, object]
    """What picks its questions out of the comparisons."""

    @cached_property
    def agreed(self) -> Agreement:
        return agreement(self.table)

    @property
    def retained(self) -> float | None:
        return share(self.table[0][0], self.agreed.n)

    @property
    def retained_interval(self) -> Interval | None:
        return wilson(self.table[0][0], self.agreed.n)

    @property
    def query(self) -> str:
        return urlencode(self.filters | {"revisions": "first"}, doseq=True)

    @property
    def split(self) -> int:
        return self.table[0][1] + self.table[1][0]

    @property
    def by_chance(self) -> float | None:
        """The agreement that κ expects of two people who kept their flag rates but never read a question."""
        n, first, second = self.agreed.n, sum(self.table[1]), self.table[0][1] + self.table[1][1]
        return share(first * second + (n - first) * (n - second), n * n)


def per_cell(study: Study, pairs: list[Pairs]) -> list[Figures]:
    groups = grouped(pairs, lambda alike: alike.cell)
    cells = [cell for cell in cells_in_order(study) if cell.pk in groups]
    return [Figures(str(cell), table_of(groups[cell.pk]), {"cell": cell.pk}) for cell in cells]


def per_form(pairs: list[Pairs]) -> list[Figures]:
    groups = grouped(pairs, lambda alike: alike.form)
    return [Figures(Form(form).label, table_of(groups[form]), {"form": form}) for form in sorted(groups)]


def per_pair(pairs: list[Pairs]) -> list[Figures]:
    groups = grouped(pairs, lambda alike: (alike.first.validator, alike.second.validator))
    return [
        Figures(f"{first} and {second}", table_of(groups[first, second]), {"validator": [first.pk, second.pk]})
        for first, second in sorted(groups, key=lambda pair: [*map(by_name, pair)])
    ]


def over_time(pairs: list[Pairs]) -> list[Figures]:
    """Agreement by the day on which a question got its second verdict."""
    days = {alike.day for alike in pairs}
    length = 7 if days and (max(days) - min(days)).days >= MOST_DAYS else 1
    groups = grouped(pairs, lambda alike: alike.day - timedelta(alike.day.weekday() % length))
    return [
        Figures(
            f"{'Week of ' if length > 1 else ''}{start.day} {start:%b %Y}",
            table_of(groups[start]),
            {"since": start, "until": start + timedelta(length - 1)},
        )
        for start in sorted(groups)
    ]


class Habits(NamedTuple):
    """A validator's flags beside their partners' on the same questions, which is what shows rubber-stamping."""

    validator: Member
    n: int
    flag_rate: float | None
    flag_interval: Interval | None
    partner_flag_rate: float | None
    median_seconds: float | None


def habits(study: Study, pairs: list[Pairs]) -> list[Habits]:
    times = defaultdict(list)
    for validator, seconds in (
        open_verdicts(study)
        .filter(question__in=study.questions.filter(FIRST_PASS), seconds__gt=0)
        .values_list("validator", "seconds")
    ):
        times[validator].append(seconds or 0)
    turned = [alike._replace(first=alike.second, second=alike.first) for alike in pairs]
    groups = grouped(pairs + turned, lambda alike: alike.first.validator)
    found = []
    for member in sorted(groups, key=by_name):
        (neither, partner_only), (own_only, both) = table_of(groups[member])
        n, flagged = neither + partner_only + own_only + both, own_only + both
        pace = median(times[member.pk]) if times[member.pk] else None
        found.append(Habits(member, n, share(flagged, n), wilson(flagged, n), share(partner_only + both, n), pace))
    return found
