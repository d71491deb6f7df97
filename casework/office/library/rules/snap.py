"""A SNAP budget for the 48 states and DC: 7 CFR 273.8 to 273.10."""

from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from casework.office.library.figures import rounded

_ZERO = Decimal(0)
PAYDAYS_A_MONTH = {"weekly": Decimal("4.3"), "every two weeks": Decimal("2.15"), "twice a month": Decimal(2)}


@dataclass(frozen=True)
class Standards:
    """One fiscal year's monthly figures. Each table runs by household size, from one to eight."""

    allotments: tuple[int, ...]
    gross_limits: tuple[int, ...]
    net_limits: tuple[int, ...]
    deductions: tuple[int, ...]
    shelter_cap: int


STANDARDS = {
    2025: Standards(
        (292, 536, 768, 975, 1158, 1390, 1536, 1756),
        (1632, 2215, 2798, 3380, 3963, 4546, 5129, 5712),
        (1255, 1704, 2152, 2600, 3049, 3497, 3945, 4394),
        (204, 204, 204, 217, 254, 291, 291, 291),
        712,
    ),
    2026: Standards(
        (298, 546, 785, 994, 1183, 1421, 1571, 1789),
        (1696, 2292, 2888, 3483, 4079, 4675, 5271, 5867),
        (1305, 1763, 2221, 2680, 3138, 3596, 4055, 4513),
        (209, 209, 209, 223, 261, 299, 299, 299),
        744,
    ),
}


@dataclass(frozen=True)
class Household:
    """What counts of a household's month. `medical` is its elderly or disabled members' own cost."""

    size: int
    earned: Decimal = _ZERO
    unearned: Decimal = _ZERO
    dependent_care: Decimal = _ZERO
    child_support: Decimal = _ZERO
    medical: Decimal = _ZERO
    shelter: Decimal = _ZERO
    assets: Decimal = _ZERO
    elderly_or_disabled: bool = False


@dataclass(frozen=True)
class Budget:
    """A household's SNAP calculation.

    `failed` names the first test failed, of "assets", "gross" and "net", or is empty.
    """

    gross: Decimal
    adjusted: Decimal
    shelter_deduction: Decimal
    net: Decimal
    failed: str
    allotment: int


def monthly_earnings(paychecks: list[Decimal], frequency: str) -> Decimal:
    return rounded(sum(paychecks) * PAYDAYS_A_MONTH[frequency] / len(paychecks))


def budget(household: Household, standards: Standards) -> Budget:
    row, special = household.size - 1, household.elderly_or_disabled
    gross = household.earned + household.unearned
    deductions = rounded(household.earned / 5) + standards.deductions[row]
    deductions += household.dependent_care + household.child_support
    if special:
        deductions += max(_ZERO, household.medical - 35)
    adjusted = max(_ZERO, gross - deductions)
    shelter = max(_ZERO, household.shelter - rounded(adjusted / 2))
    if not special:
        shelter = min(shelter, Decimal(standards.shelter_cap))
    net = max(_ZERO, adjusted - shelter)
    failures = {
        "assets": household.assets > (4500 if special else 3000),
        "gross": not special and gross > standards.gross_limits[row],
        "net": net > standards.net_limits[row],
    }
    failed = next((test for test, fails in failures.items() if fails), "")
    # The minimum for one or two people is that of fiscal year 2026.
    allotment = max(standards.allotments[row] - ceil(net * Decimal("0.3")), 24 if household.size <= 2 else 0)
    return Budget(gross, adjusted, shelter, net, failed, 0 if failed else allotment)
