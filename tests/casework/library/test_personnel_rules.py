"""Military service, promotions and annuities, against published examples."""

from datetime import date
from decimal import Decimal as D

import pytest

from casework.office.library.rules import annuity, military, promotion
from casework.office.library.rules.service_time import days_before, days_served, years_months_days


def test_the_pay_entry_base_date_of_the_fmrs_example():
    absence = (date(2015, 2, 10), date(2015, 3, 16))
    days = military.creditable_days([(date(2012, 7, 18), date(2015, 8, 10))], [absence])
    assert (years_months_days(days_served(*absence)), years_months_days(days)) == ((0, 1, 7), (2, 11, 16))
    assert military.pay_entry_base_date(date(2017, 2, 20), days) == date(2014, 3, 4)


def test_every_whole_month_has_30_days():
    assert days_served(date(2023, 2, 1), date(2023, 2, 28)) == days_served(date(2023, 1, 1), date(2023, 1, 31)) == 30
    assert days_before(date(2023, 3, 1), 1) == date(2023, 2, 28)


def test_pay_goes_up_on_the_anniversary_and_by_thirtieths():
    assert [military.completed_years(date(2020, 3, 4), date(2026, 3, day)) for day in (3, 4)] == [5, 6]
    assert military.month_of_pay([D(3000)] * 3 + [D(3300)] * 27) == 3270


def test_the_promotion_of_opms_2026_example():
    assert promotion.two_steps_up([52_727 + 1758 * step for step in range(10)], 1) == 56_243
    assert promotion.with_supplement(56_243, D("46.34")) == 82_306


def test_a_promotion_takes_the_lowest_step_that_reaches_the_amount():
    steps = [promotion.lowest_step_reaching([100, 110, 120], amount) for amount in (90, 110, 111, 130)]
    assert steps == [1, 2, 3, 3]
    assert promotion.with_supplement(1000, D(20), D(25)) == 1250
    assert promotion.biweekly_pay(62_615) == 2400


@pytest.mark.parametrize(("pay", "years", "age", "amount"), [(42_000, 30, 58, 12_600), (90_000, 25, 62, 24_750)])
def test_published_annuities(pay, years, age, amount):
    assert annuity.basic_annuity(D(pay), years * 12, annuity.percent_a_year(age * 12, years * 12)) == amount


@pytest.mark.parametrize(
    ("age", "months", "found"),
    [
        (62, 60, "unreduced"),
        (60, 240, "unreduced"),
        (60, 239, "reduced"),
        (57, 360, "unreduced"),
        (57, 119, "not_eligible"),
        (56, 400, "not_eligible"),
    ],
)
def test_eligibility_for_an_annuity(age, months, found):
    assert annuity.eligibility(age * 12, months, minimum_age=57 * 12) == found


def test_reductions_for_age_and_for_a_survivor():
    assert annuity.after_survivor_election(annuity.after_age_reduction(D(10_000), 60), "full") == 6750


def test_the_high_three_need_not_be_the_last_three():
    assert annuity.high_three([(50_000, 360), (90_000, 720), (60_000, 360), (40_000, 360)]) == 80_000
