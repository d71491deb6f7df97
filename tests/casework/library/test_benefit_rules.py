"""Social Security and SNAP, against the agencies' published examples."""

from dataclasses import replace
from datetime import date
from decimal import Decimal as D

import pytest

from casework.office.library.rules import snap
from casework.office.library.rules import social_security as ssa


def test_the_primary_amounts_of_ssas_2008_examples():
    assert ssa.primary_amount(3225, (711, 4288)) == D("1444.30")
    increases = map(D, ["2.7", "4.1", "3.3", "2.3"])
    assert ssa.with_increases(ssa.primary_amount(3887, (612, 3689)), increases) == D("1768.00")


def test_a_wifes_own_benefit_frees_her_share_for_the_child_as_in_20_cfr_404_403():
    rates = {"wife": D(300), "child": D(300)}
    assert ssa.shares_within(D(300), rates) == {"wife": 150, "child": 150}
    assert ssa.shares_within(D(300), rates, {"wife": D(120)}) == {"wife": 30, "child": 270}


def test_a_widow_and_seven_children_share_the_maximum_as_in_poms():
    pia = D("492.90")
    shares = ssa.shares_within(D("862.60"), {"widow": pia} | {str(n): pia * D("0.75") for n in range(7)})
    assert (shares.pop("widow"), set(shares.values())) == (D("138.00"), {D("103.50")})


@pytest.mark.parametrize(("aime", "pia", "maximum"), [(2253, 1200, 1800), (1000, 900, 900), (2000, 1300, 1700)])
def test_the_disability_maximum_stays_between_100_and_150_percent(aime, pia, maximum):
    assert ssa.disability_maximum(aime, D(pia)) == maximum


def test_the_family_maximum_uses_all_four_bands():
    assert ssa.family_maximum(D(3000), ssa.MAXIMUM_BENDS[2025]) == D("5250.30")


def test_a_widow_of_60_keeps_71_and_a_half_percent():
    assert (ssa.reduced_for_age(D(1000), 84), ssa.reduced_for_age(D(1000), 0)) == (715, 1000)


def test_disability_drops_one_year_in_five_and_death_drops_five():
    assert ssa.computation_years(1988, 2024, disabled=True) == 12
    assert ssa.computation_years(1988, 2024, disabled=False) == 9
    assert ssa.average_monthly_earnings(map(D, [100, 24_000, 12_023]), 2) == 1500


@pytest.mark.parametrize(
    ("onset", "applied", "first"),
    [
        (date(2024, 3, 1), date(2024, 6, 5), date(2024, 8, 1)),
        (date(2024, 3, 2), date(2024, 6, 5), date(2024, 9, 1)),
        (date(2023, 3, 2), date(2025, 6, 5), date(2024, 6, 1)),
    ],
)
def test_disability_benefits_wait_five_full_months_and_reach_back_twelve(onset, applied, first):
    assert ssa.first_disability_month(onset, applied) == first


FNS_EXAMPLE = snap.Household(4, earned=D(1500), unearned=D(550), dependent_care=D(362), shelter=D(700))


def test_the_budget_of_fnss_2026_example():
    assert snap.budget(FNS_EXAMPLE, snap.STANDARDS[2026]) == snap.Budget(2050, 1165, D("117.50"), D("1047.50"), "", 679)


@pytest.mark.parametrize(
    ("changes", "name", "ordinary", "elderly"),
    [
        ({"shelter": D(2000)}, "shelter_deduction", 744, D("1417.50")),
        ({"medical": D(135)}, "adjusted", 1165, 1065),
        ({"earned": D(2934)}, "failed", "gross", ""),
        ({"assets": D(3001)}, "failed", "assets", ""),
        ({"unearned": D(2500)}, "failed", "gross", "net"),
    ],
)
def test_an_elderly_or_disabled_member_changes_the_rules(changes, name, ordinary, elderly):
    households = [replace(FNS_EXAMPLE, **changes, elderly_or_disabled=special) for special in (False, True)]
    assert [getattr(snap.budget(each, snap.STANDARDS[2026]), name) for each in households] == [ordinary, elderly]


def test_one_person_gets_at_least_the_minimum():
    assert snap.budget(snap.Household(1, unearned=D(1400)), snap.STANDARDS[2026]).allotment == 24
