"""Federal holidays (5 U.S.C. 6103, from 2021 on) and working days."""

from datetime import date, timedelta
from functools import cache

from dateutil.relativedelta import MO, TH, relativedelta


@cache
def holidays(year: int) -> dict[date, str]:
    """The federal holidays, by the day observed: the Friday before a Saturday, or the Monday after a Sunday."""
    days = {
        date(year, 1, 1): "New Year’s Day",
        date(year, 1, 1) + relativedelta(weekday=MO(3)): "Birthday of Martin Luther King, Jr.",
        date(year, 2, 1) + relativedelta(weekday=MO(3)): "Washington’s Birthday",
        date(year, 5, 31) + relativedelta(weekday=MO(-1)): "Memorial Day",
        date(year, 6, 19): "Juneteenth",
        date(year, 7, 4): "Independence Day",
        date(year, 9, 1) + relativedelta(weekday=MO): "Labor Day",
        date(year, 10, 1) + relativedelta(weekday=MO(2)): "Columbus Day",
        date(year, 11, 11): "Veterans Day",
        date(year, 11, 1) + relativedelta(weekday=TH(4)): "Thanksgiving Day",
        date(year, 12, 25): "Christmas Day",
    }
    return {day + timedelta({5: -1, 6: 1}.get(day.weekday(), 0)): name for day, name in days.items()}


def is_working_day(day: date) -> bool:
    return day.weekday() < 5 and day not in holidays(day.year) and day not in holidays(day.year + 1)


def working_day_from(day: date) -> date:
    """The day itself, or the next working day."""
    while not is_working_day(day):
        day += timedelta(1)
    return day


def add_working_days(day: date, count: int) -> date:
    """The first working day after `day` is the first that counts."""
    for _ in range(count):
        day = working_day_from(day + timedelta(1))
    return day


def working_days_between(start: date, end: date) -> int:
    """After `start`, up to and including `end`."""
    return sum(is_working_day(start + timedelta(days)) for days in range(1, (end - start).days + 1))
