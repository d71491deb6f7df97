"""The time limit and the fees of a FOIA request (5 U.S.C. 552(a)(4) and (6); rates from 28 CFR 16.10, 2017)."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library.figures import total
from casework.office.library.rules.workdays import add_working_days

_QUARTER_HOUR = {"professional": Decimal(10), "clerical": Decimal("4.75")}
_PAGE = Decimal("0.05")


class Fees(NamedTuple):
    search: Decimal
    review: Decimal
    copying: Decimal

    @property
    def due(self) -> Decimal:
        return total(self) if total(self) > 25 else Decimal(0)


def category_of(*, for_profit: bool = False, for_scholarship: bool = False, for_news: bool = False) -> str:
    """The use decides, not who asks."""
    if for_news:
        return "news_media"
    return "commercial" if for_profit else "educational" if for_scholarship else "other"


def clock_start(*, first_received: date, reached_office: date) -> date:
    return min(reached_office, add_working_days(first_received, 10))


def due_date(start: date, *, tolled: int = 0, extension_sent: date | None = None) -> date:
    due = add_working_days(start, 20 + tolled)
    return add_working_days(due, 10) if extension_sent and extension_sent <= due else due


def fees(category: str, *, search_minutes: Mapping[str, int], review_minutes: int, pages: int, late: bool) -> Fees:
    """`search_minutes` is by grade. Free time comes off the dearer grade first."""
    zero, commercial = Decimal(0), category == "commercial"
    search, free = zero, 0 if commercial else 8
    for grade, rate in _QUARTER_HOUR.items():
        quarters = search_minutes.get(grade, 0) // 15
        search += max(quarters - free, 0) * rate
        free = max(free - quarters, 0)
    copying = max(pages - (0 if commercial else 100), 0) * _PAGE
    if category in ("educational", "news_media"):
        return Fees(zero, zero, zero if late else copying)
    review = review_minutes // 15 * _QUARTER_HOUR["professional"] if commercial else zero
    return Fees(zero if late else search, review, copying)
