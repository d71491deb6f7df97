"""A worker's earnings record and the yearly figures, which both Social Security families use."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library.documents import email, markdown, pdf, signed, workbook
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, rounded, usd
from casework.office.library.rules import social_security as rules

EARNINGS_GUIDE = """
    # Earnings and the primary insurance amount (42 USC 415)
    - Start from the posted earnings. An employer’s corrected wage report replaces a year’s figure only if the
      earnings unit has accepted it. Leave out the eligibility year and later years. No yearly ceiling applies here.
    - The indexing year is the eligibility year less 2. Multiply each earlier year’s earnings by the indexing year’s
      wage index, divide by that earlier year’s index, and round to the cent, a half going up. Earnings of the
      indexing year and later count as they are.
    - Elapsed years are the eligibility year less the year of the worker’s 22nd birthday. Computation years are elapsed
      years less the dropout years given above.
    - Add the highest indexed years, as many as there are computation years. Divide by 12 times that number, and drop
      the cents. This is the average indexed monthly earnings (AIME).
    - The primary insurance amount (PIA) is 90% of the AIME up to the first bend point, 32% of the part between the
      two, and 15% of the rest. Use the eligibility year’s bend points. Round the sum down to the dime.
    - A cost-of-living increase applies from the benefit for December of its year. Apply each one from the
      eligibility year on, in turn, to the PIA and separately to the family maximum. Round down to the dime each time.

    The bend points are in the workbook of yearly figures. Its wage index and increases are made up for this exercise.
"""


class Average(NamedTuple):
    """An AIME and its PIA, with the steps to them in words."""

    aime: int
    pia: Decimal
    working: str


@dataclass(frozen=True)
class Earnings:
    """A worker's earnings record.

    `reported` holds two corrected wage reports: a small one, then one for a year that lost a digit.
    """

    worker: Person
    born: date
    posted: dict[int, Decimal]
    reported: dict[int, Decimal]
    wage_index: dict[int, Decimal]
    increases: dict[int, Decimal]

    def corrected(self, both: bool) -> dict[int, Decimal]:
        return self.posted | dict(list(self.reported.items())[: 2 if both else 1])

    def average(self, wages: dict[int, Decimal], eligible: int, *, disabled: bool) -> Average:
        base = self.wage_index[eligible - 2]
        indexed = {
            year: rounded(amount * base / self.wage_index[year]) if year < eligible - 2 else amount
            for year, amount in wages.items()
            if year < eligible
        }
        years = rules.computation_years(self.born.year, eligible, disabled=disabled)
        aime = rules.average_monthly_earnings(indexed.values(), years)
        pia = rules.primary_amount(aime, rules.PIA_BENDS[eligible])
        used = sorted(indexed, key=indexed.__getitem__, reverse=True)[:years]
        table = [[year, wages[year], amount, "no" if year not in used else "yes"] for year, amount in indexed.items()]
        working = markdown(
            [["Year", "Earnings", f"Indexed to {eligible - 2}", "Used"], *table],
            f"The best {years} years sum to {usd(sum(indexed[year] for year in used))}. Over {years * 12} months, the "
            f"AIME is {usd(aime)}. With the bend points of {eligible}, the PIA is {usd(pia)}.",
        )
        return Average(aime, pia, working)

    def raised(self, amount: Decimal, eligible: int, month: date) -> Decimal:
        due = (percent for year, percent in self.increases.items() if year >= eligible and date(year, 12, 1) <= month)
        return rules.with_increases(amount, due)

    def finding(self, both: bool) -> str:
        small, large = self.reported
        return f"The corrected wages for {small} count, and those for {large} {'do too' if both else 'were rejected'}."


def draw_earnings(draw: Draw, worker: Person, born: date, last_year: int, level: int) -> Earnings:
    """`level` is a usual year's pay at the end. The four years from age 22 are lean, and the last is a part year."""
    years = range(born.year + 22, last_year + 1)
    index = {last_year: draw.dollars(64_000, 69_000)}
    for year in reversed(years[:-1]):
        index[year] = rounded(index[year + 1] * 1000 / draw.randint(1018, 1048))
    posted = {year: rounded(draw.dollars(level, level * 6 // 5) * index[year] / index[last_year]) for year in years}
    for year in [*years[:4], last_year]:
        posted[year] = rounded(posted[year] * draw.randint(4, 9) / 100)
    small, large = draw.sample(years[4:-3], 2)
    reported = {small: posted[small] + draw.dollars(700, 1100), large: posted[large]}
    posted[large] = rounded(posted[large] / 10)
    increases = {year: Decimal(draw.randint(18, 42)) / 10 for year in range(2022, last_year + 1)}
    return Earnings(worker, born, posted, reported, dict(sorted(index.items())), increases)


def earnings_records(
    draw: Draw, earnings: Earnings, office: Office, reader: Person, today: date, *, both: bool
) -> dict[str, bytes]:
    """The earnings unit accepts the small report, and the large one only if `both`."""
    employer = draw.office("{} Cannery Ltd.", "Payroll")
    bookkeeper, analyst = draw.person("Payroll manager", employer), draw.person("Earnings analyst", office)
    name, (small, large) = earnings.worker.name, earnings.reported
    changes = [[year, earnings.posted[year], amount] for year, amount in sorted(earnings.reported.items())]
    report = pdf(
        employer,
        "Corrected wage report",
        {"Employee": name, "Born": earnings.born},
        [["Year", "Reported before", "Corrected total"], *changes],
        signed(bookkeeper, after(today, -40)),
    )
    findings = dict.fromkeys(
        [small, large], "The employer’s ledgers and tax deposits bear out the new total. Accepted."
    )
    if not both:
        findings[large] = "The added wages were earned by another employee with a similar name. Not accepted."
    bends = [[year, *points, *rules.MAXIMUM_BENDS[year]] for year, points in rules.PIA_BENDS.items()]
    return {
        "guides/yearly-figures.xlsx": workbook(
            office,
            "Yearly figures",
            {
                "Bend points": [["Eligibility year", "PIA 1", "PIA 2", "Maximum 1", "Maximum 2", "Maximum 3"], *bends],
                "Wage index": [["Year", "Wage index"], *earnings.wage_index.items()],
                "Increases": [
                    ["From December of", "Percent"],
                    *([year, float(percent)] for year, percent in earnings.increases.items()),
                ],
            },
            "Bend points are in dollars a month. The wage index and the increases are made up for this exercise.",
        ),
        "earnings/posted-earnings.xlsx": workbook(
            office,
            f"Earnings of {name}",
            {"Earnings": [["Year", "Posted earnings"], *earnings.posted.items()]},
            "As posted when the first claim was taken. Not indexed. A last paycheck is posted to the year of payment.",
        ),
        "mail/employer-wage-report.eml": email(
            bookkeeper,
            analyst,
            after(today, -40),
            f"Wages of {name}",
            "A review of our old payroll turned up two years that we think we misreported. Our report is attached.",
            attachments={"corrected-wage-report.pdf": report},
        ),
        "earnings/earnings-unit-finding.pdf": pdf(
            office,
            "Finding on a corrected wage report",
            {"Worker": name, "Employer": employer.name, "For": reader.name},
            *(f"- {year}: {text}" for year, text in sorted(findings.items())),
            "The posted record has not been changed, and no benefit has been recomputed.",
            signed(analyst, after(today, -12)),
        ),
    }


def birthday(draw: Draw, year: int, month: int = 0) -> date:
    """A random date of birth. Never at a month's edge, where the law's way of counting age would matter."""
    return date(year, month or draw.randint(1, 12), draw.randint(3, 27))


def age_at_end_of(month: date, born: date) -> int:
    return month.year - born.year - (month.month < born.month)
