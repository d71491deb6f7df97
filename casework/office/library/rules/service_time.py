"""Lengths of federal service, counted in 30-day months and 360-day years."""

from calendar import monthrange
from datetime import date


def day_number(day: date) -> int:
    return day.year * 360 + (day.month - 1) * 30 + min(day.day, 30) - 1


def days_served(first: date, last: date) -> int:
    """Both days count. A period that ends on a month's last day ends on its 30th."""
    ending = 30 if last.day == monthrange(last.year, last.month)[1] else last.day
    return day_number(last.replace(day=1)) + ending - day_number(first)


def days_before(day: date, days: int) -> date:
    """The date so many days earlier. One that February lacks becomes its last day."""
    year, months, rest = years_months_days(day_number(day) - days)
    return date(year, months + 1, min(rest + 1, monthrange(year, months + 1)[1]))


def years_months_days(days: int) -> tuple[int, int, int]:
    return days // 360, days % 360 // 30, days % 30


def length_in_words(days: int) -> str:
    return "{} y {} m {} d".format(*years_months_days(days))
