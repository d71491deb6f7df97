"""The rules of payments, funds, grants, FOIA fees and travel, against published examples where there are any."""

from datetime import date
from decimal import Decimal

import pytest

from casework.office.library.rules import appropriations, foia_fees, prompt_payment, relocation, vouchers, workdays
from casework.office.library.rules.appropriations import Charge
from casework.office.library.rules.margins import Estimate, proportion, summed


@pytest.mark.parametrize(("percent", "days", "interest"), [("6.5", 10, "2.71"), ("6", 75, "18.83")])
def test_interest_matches_the_treasurys_examples(percent, days, interest):
    assert prompt_payment.interest(Decimal(1500), Decimal(percent), days) == Decimal(interest)


def test_interest_stops_after_a_year_and_less_than_a_dollar_is_not_paid():
    assert prompt_payment.interest(Decimal(1000), Decimal(12), 500) == Decimal("126.83")
    assert [prompt_payment.payable(Decimal(one)) for one in ("0.99", "1.00")] == [0, 1]


def test_the_due_date_allows_for_late_acceptance_a_slow_return_and_a_holiday():
    days = {"received": date(2025, 5, 2), "delivered": date(2025, 5, 1), "accepted": date(2025, 5, 20)}
    assert prompt_payment.due_date(**days) == date(2025, 6, 7)
    assert prompt_payment.due_date(**days, days_to_return=10) == date(2025, 6, 4)
    assert [prompt_payment.days_late(date(2025, 7, 4), date(2025, 7, paid)) for paid in (7, 8)] == [0, 4]


def test_holidays_are_observed_on_the_nearest_weekday():
    assert not any(map(workdays.is_working_day, [date(2021, 12, 31), date(2026, 7, 3), date(2025, 11, 27)]))
    assert workdays.working_days_between(date(2024, 12, 31), date(2025, 12, 31)) == 250


@pytest.mark.parametrize(
    ("fee", "reserve", "withheld"), [(400_000, 0, 1500), (400_000, 59_600, 400), (900_000, 99_900, 100)]
)
def test_the_fee_reserve_stops_at_the_lesser_limit(fee, reserve, withheld):
    assert vouchers.fee_withheld(earned=Decimal(10_000), fixed_fee=Decimal(fee), reserve=Decimal(reserve)) == withheld


def test_unpaid_costs_are_billable_for_thirty_days():
    start, last, late = date(2025, 9, 30), date(2025, 10, 30), date(2025, 10, 31)
    assert [vouchers.is_pension_billable(quarter_end=start, funded=day) for day in (last, late)] == [True, False]
    assert vouchers.is_billable_unpaid(requested=start, scheduled=last, delinquent=False)
    assert not vouchers.is_billable_unpaid(requested=start, scheduled=late, delinquent=False)
    assert not vouchers.is_billable_unpaid(requested=start, scheduled=last, delinquent=True)


def test_general_expense_is_also_charged_on_overhead():
    costs = vouchers.indirect_costs(labor=Decimal(1000), direct=Decimal(1500), overhead_percent=50, general_percent=10)
    assert costs == 700


@pytest.mark.parametrize(
    ("kind", "today", "year"),
    [
        ("ceiling increase", date(2024, 3, 1), 2024),  # GAO B-317139
        ("year of services", date(2024, 3, 1), 2024),  # GAO B-336079
        ("change within scope", date(2024, 3, 1), 2023),
        ("old bill", date(2028, 9, 30), 2023),
        ("old bill", date(2028, 10, 1), 2029),
    ],
)
def test_an_expired_account_pays_only_its_own_obligations_until_it_is_cancelled(kind, today, year):
    assert appropriations.year_to_charge(kind, awarded=date(2022, 10, 1), today=today) == year


def test_only_certified_or_signed_charges_take_funds():
    charges = [
        Charge(2026, Decimal(8), for_cancelled_account=True),
        Charge(2026, Decimal(3), for_cancelled_account=True),
        Charge(2026, Decimal(1), too_long=True),
        Charge(2026, Decimal(93)),
        Charge(2026, Decimal(92)),
        Charge(2026, Decimal(5), already_signed=True),
    ]
    outcomes = ["certify", "refuse_one_percent", "refuse_period", "refuse_funds", "certify", "record_deficiency"]
    assert appropriations.certify(charges, {2026: Decimal(100)}, Decimal(10)) == (outcomes, {2026: -5})
    ends = (date(2027, 5, 31), date(2027, 6, 1))
    assert [appropriations.exceeds_a_year(date(2026, 6, 1), end) for end in ends] == [False, True]


def test_margins_match_the_census_handbooks_example():
    never_married = summed([Estimate(135_173, 3860), Estimate(43_104, 2642), Estimate(24_842, 1957)])
    assert tuple(map(round, never_married)) == (203_119, 5070)
    assert [round(part, 3) for part in proportion(never_married, Estimate(630_498, 831))] == [0.322, 0.008]


def test_margins_of_zeros_count_once_and_a_negative_radicand_uses_the_ratio():
    assert summed([Estimate(0, 12), Estimate(0, 9), Estimate(40, 5)]) == (40, 13)
    assert proportion(Estimate(50, 3), Estimate(100, 8)) == (0.5, 0.05)


@pytest.mark.parametrize(
    ("category", "late", "fees", "due"),
    [
        (foia_fees.category_of(for_scholarship=True), False, (0, 0, 25), 0),  # 28 CFR 16.10: the professor's research
        (foia_fees.category_of(), False, (19, 0, 25), 44),  # and his novel
        ("other", True, (0, 0, 25), 0),
        ("news_media", True, (0, 0, 0), 0),
        ("commercial", False, (78, 40, 30), 148),
        ("commercial", True, (0, 40, 30), 70),
    ],
)
def test_foia_fees_follow_the_category_and_lateness(category, late, fees, due):
    minutes = {"professional": 74, "clerical": 120}
    found = foia_fees.fees(category, search_minutes=minutes, review_minutes=60, pages=600, late=late)
    assert (found, found.due) == (fees, due)


def test_the_foia_clock_starts_within_ten_days_and_only_a_timely_notice_extends_it():
    start = foia_fees.clock_start(first_received=date(2025, 6, 2), reached_office=date(2025, 6, 30))
    assert (start, foia_fees.due_date(start, tolled=2)) == (date(2025, 6, 16), date(2025, 7, 18))
    dues = [foia_fees.due_date(start, tolled=2, extension_sent=date(2025, 7, day)) for day in (18, 21)]
    assert dues == [date(2025, 8, 1), date(2025, 7, 18)]


def test_relocation_uses_the_published_rates():
    assert [relocation.meals(days) for days in (1, 2, 4)] == [51, 102, 238]
    assert relocation.mileage(1000, 2) == 410
    assert [relocation.travel_days(miles, 4) for miles in (900, 901, 2000)] == [3, 4, 4]
    assert relocation.lodging([Decimal(90), Decimal(150)]) == 200
    assert relocation.family_per_diem(Decimal(100), spouse=True, ages=[12, 11]) == 200


@pytest.mark.parametrize(("documented", "allowed"), [(900, 1500), (1800, 1800), (2500, 2000)])
def test_miscellaneous_costs_lie_between_the_lump_sum_and_two_weeks_pay(documented, allowed):
    amounts = {"lump_sum": Decimal(1500), "documented": Decimal(documented), "weekly_pay": Decimal(1000)}
    assert relocation.miscellaneous(**amounts, with_family=True) == allowed
