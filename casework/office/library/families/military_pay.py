"""An audit of an enlisted member's service dates and pay. Twins differ in one order, record or ruling."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.families._balances import BALANCE_FIELDS, finding
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, rounded, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import military as rules
from casework.office.library.rules.service_time import days_before, days_served, length_in_words, years_months_days

# What the pay system has wrong in both twins, what else is true of both, and what is true of only one.
_SITUATIONS = {
    "lost time": ({"absence missed"}, set(), "lost time"),
    "an amended promotion": ({"reserve missed"}, {"lost time"}, "earlier promotion"),
    "a marriage": ({"absence missed"}, {"lost time", "earlier promotion"}, "married"),
    "government quarters": ({"reserve missed"}, set(), "in quarters"),
}
_MONTHS = ["February", "March", "April", "May", "June"]
_GRADES, _COLUMNS = ("E-4", "E-5", "E-6"), (3, 4, 6, 8, 10)
_Period = tuple[date, date]
_GUIDE = """
    This guide restates 37 USC 205, 402 and 403 and DoD FMR volume 7A, chapter 1, and governs where it differs from
    them. It simplifies: it leaves out taxes, special pays and the partial housing allowance, and never credits
    delayed entry. An amendment, a correction or a board’s ruling replaces what it corrects. The pay statements show
    what was paid; they prove no date, grade or family status.

    # 1. Prior service (37 USC 205)
    - Active duty and service in a reserve unit both count in full. Time in a delayed entry program, and civilian
      employment, do not.
    - Use 30-day months and 12-month years. A period that ends on the last day of a month ends on the 30th. Its length
      is its end less its start, plus one day.
    - Subtract unauthorized absence that was not made good, measured in the same way, unless a board has excused it.
    - Give the result in years, months (0 to 11) and days (0 to 29).

    # 2. The pay entry base date (PEBD)
    Subtract prior service from the date of the present enlistment, borrowing 30 days for a month. Day 0 is the 30th of
    the month before, and a day that February lacks becomes its last. A member is “over” a number of years from that
    anniversary of the PEBD, the day itself included.

    # 3. What is due (37 USC 204, 402, 403; 5 USC 5505)
    - Every month has 30 pay days: the 31st is ignored, and February’s last day is repeated up to the 30th. Each pay
      day earns one thirtieth of the monthly rate in force on it. A change applies from its effective day.
    - Basic pay follows the grade and the years of service. A promotion takes effect on the effective date in the
      orders, not the date of rank or of a ceremony.
    - The housing allowance (BAH) follows the duty station, the grade, and whether there is a dependent. A spouse is a
      dependent from the day of the marriage, whenever it is reported. A member with no dependent gets none from the
      day of moving into government quarters.
    - The subsistence allowance (BAS) is the enlisted rate for the calendar year.
    - Round each of the three once for each month, to the cent, with a half going up.

    The tables of basic pay and BAH are made up for this exercise.

    # 4. The account
    Count as paid the basic pay, BAH and BAS for the months under audit, before deductions, with any adjustment that
    is for one of those months. Leave out every other item. The balance is what was due less what was paid. The member
    is underpaid if it is above zero, overpaid if below, and otherwise even.
"""


@dataclass(frozen=True)
class _Career:
    """Every date that the file mentions, whether or not it stands."""

    member: Person
    year: int
    grades: tuple[str, str]
    active: _Period
    misprinted_end: date
    absence: _Period
    reserve: _Period
    reentered: date
    promoted: date
    promoted_earlier: date
    wedding: date
    quarters: date


class _Tables(NamedTuple):
    basic: dict[str, list[Decimal]]
    housing: dict[str, tuple[Decimal, Decimal]]


def _draw_career(draw: Draw) -> _Career:
    """With no lost time, the member passes six or eight years in March."""
    year, years = draw.choice([2025, 2026]), draw.choice([6, 8])
    start = date(year - years - 2, draw.randint(1, 9), draw.randint(2, 27))
    end = date(start.year + 3, start.month + draw.randint(0, 2), draw.randint(22, 27))
    left = date(start.year + 1, draw.randint(3, 9), draw.randint(2, 27))
    joined = date(end.year, 12, draw.randint(2, 27))
    reserve = (joined, after(date(joined.year + 1, draw.randint(8, 12), 1), -1))
    prior = rules.creditable_days([(start, end), reserve], [])
    reentered = days_before(date(year - years, 3, draw.randint(5, 24)), -prior)
    return _Career(
        member=draw.person("Service member"),
        year=year,
        grades=("E-4", "E-5") if years == 6 else ("E-5", "E-6"),
        active=(start, end),
        misprinted_end=after(end, -draw.choice([10, 20])),
        absence=(left, days_before(left, -draw.randint(48, 62))),
        reserve=reserve,
        reentered=reentered,
        promoted=date(year, 6, draw.randint(2, 16)),
        promoted_earlier=date(year, 5, draw.randint(20, 27)),
        wedding=date(year, draw.randint(2, 4), draw.randint(6, 26)),
        quarters=date(year, draw.randint(4, 5), draw.randint(6, 26)),
    )


def _draw_tables(draw: Draw) -> _Tables:
    basic, housing = {}, {}
    first, rent, rise = draw.dollars(2950, 3150, 3), draw.dollars(1290, 1890, 3), draw.dollars(210, 250, 1)
    for at, grade in enumerate(_GRADES):
        basic[grade] = [first + at * 330 + column * rise + draw.dollars(0, 9) for column in range(len(_COLUMNS))]
        housing[grade] = (rent + at * 174, rent + at * 174 + draw.dollars(330, 480, 3))
    return _Tables(basic, housing)


def _pay(career: _Career, tables: _Tables, base_date: date, true: set[str]) -> list[list[Decimal]]:
    """Each month's basic pay, BAH and BAS."""
    promoted = career.promoted_earlier if "earlier promotion" in true else career.promoted
    months = []
    for month in range(2, 7):
        basic, housing = [], []
        for day in (date(career.year, month, min(at, 28 if month == 2 else 30)) for at in range(1, 31)):
            grade, years = career.grades[day >= promoted], rules.completed_years(base_date, day)
            basic.append(tables.basic[grade][sum(years >= over for over in _COLUMNS) - 1])
            if "in quarters" not in true or day < career.quarters:
                housing.append(tables.housing[grade]["married" in true and day >= career.wedding])
        months.append([rules.month_of_pay(basic), rules.month_of_pay(housing), rules.ENLISTED_SUBSISTENCE[career.year]])
    return months


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    errors, shared, differing = _SITUATIONS[situation]
    true = shared | ({differing} if twin else set())
    station, former = f"Fort {draw.place()}", f"Camp {draw.place()}"
    office = draw.office("{} Military Pay Office", "Audit Section")
    chief, reader = draw.person("Chief of military pay", office), draw.person("Pay auditor", office)
    career, tables = _draw_career(draw), _draw_tables(draw)
    member, year = career.member, career.year
    today = draw.working_day(date(year, 7, 20), date(year, 7, 28))

    prior = rules.creditable_days([career.active, career.reserve], [career.absence] * ("lost time" in true))
    base_date = rules.pay_entry_base_date(career.reentered, prior)
    credited = [(career.active[0], career.misprinted_end), *[career.reserve] * ("reserve missed" not in errors)]
    charged = [career.absence] * ("absence missed" not in errors)
    system_date = rules.pay_entry_base_date(career.reentered, rules.creditable_days(credited, charged))
    due, paid = _pay(career, tables, base_date, true), _pay(career, tables, system_date, set())
    short, old_debt, clothing = draw.dollars(60, 140), draw.dollars(30, 90), draw.dollars(380, 560)
    total_due, total_paid = (total(amount for month in months for amount in month) for months in (due, paid))
    balance = total_due - total_paid
    extras = {
        "February": [[f"Adjustment: basic pay for December {year - 1}", old_debt]],
        "April": [["Clothing allowance", clothing]],
        "May": [[f"Adjustment: BAH for March {year}", short]],
    }
    records = {
        "guides/military-pay-desk-guide.pdf": pdf(office, "Desk guide: service dates, pay and allowances", _GUIDE),
        "guides/pay-tables.xlsx": _pay_tables(office, tables, year, station, former),
        **_service_records(draw, career, true, former, station, reader, today),
        **_changes(draw, career, true, station, reader, today),
        **routine_records(draw, office, today, reader, chief),
    }
    for number, (month, (basic, housing, food)) in enumerate(zip(_MONTHS, paid, strict=True), 2):
        lines = [["Basic pay", basic], ["BAH", housing - short * (month == "March")], ["BAS", food]]
        lines += [*extras.get(month, []), ["Taxes withheld", -rounded(basic * Decimal("0.17"))]]
        records[f"statements/{year}-{number:02}.pdf"] = pdf(
            office,
            f"Leave and earnings statement: {month} {year}",
            {"Member": member.name, "Grade at month’s end": career.grades[month == "June"], "PEBD": system_date},
            [["Item", "Amount"], *lines, ["Net pay", total(line[1] for line in lines)]],  # type: ignore[misc]
        )
    promoted = career.promoted_earlier if "earlier promotion" in true else career.promoted
    explanation = markdown(
        [
            ["Period", "From", "To", "Length"],
            *(
                [name, *period, length_in_words(days_served(*period))]
                for name, period in {
                    "Active duty, as corrected": career.active,
                    "Reserve unit": career.reserve,
                    f"Absence ({'subtracted' if 'lost time' in true else 'excused by the board'})": career.absence,
                }.items()
            ),
        ],
        f"Delayed entry and the civilian job do not count. Prior service is {length_in_words(prior)}. Taken from "
        f"{long_date(career.reentered)}, it gives a PEBD of {long_date(base_date)}; the pay system had "
        f"{long_date(system_date)}. Basic pay moves up a column on {long_date(base_date.replace(year=year))}.",
        f"- The promotion to {career.grades[1]} took effect on {long_date(promoted)}.",
        f"- BAH is at the rate with a dependent from {long_date(career.wedding)}."
        if "married" in true
        else "- No marriage took place, so there is no dependent.",
        f"- BAH stops on {long_date(career.quarters)}, with the move into quarters." * ("in quarters" in true),
        [["Due for", "Basic pay", "BAH", "BAS"], *([month, *row] for month, row in zip(_MONTHS, due, strict=True))],
        f"That is {usd(total_due)} in all. With May’s adjustment for March, but not February’s for December or the "
        f"clothing allowance, {usd(total_paid)} was paid. The balance is {usd(balance)}: {finding(balance)}.",
    )
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Pay audit: {member.name}",
            f"{member.name} doubts the service date on the pay statements. Please rebuild it from the service record. "
            f"Then audit basic pay, BAH and BAS for February through June {year}, and tell me who owes whom.",
            "The file is in records/. Follow our desk guide. Some of these papers never reached the pay system.",
        ),
        records=records,
        answer={
            **dict(zip(["prior_years", "prior_months", "prior_days"], years_months_days(prior), strict=True)),
            "pay_entry_base_date": base_date,
            "months": [
                {"month": month, "basic_pay": basic, "bah": housing, "bas": food}
                for month, (basic, housing, food) in zip(_MONTHS, due, strict=True)
            ],
            "total_paid": total_paid,
            "balance": balance,
            "decision": finding(balance),
        },
        explanation=explanation,
        rules=true | errors,
    )


def _pay_tables(office: Office, tables: _Tables, year: int, station: str, former: str) -> bytes:
    header = ["Grade", *(f"Over {years} years" for years in _COLUMNS)]
    last_year = ([grade, *(rounded(rate / Decimal("1.04")) for rate in row)] for grade, row in tables.basic.items())
    housing = (
        [place, grade, *(rate - less for rate in rates)]
        for place, less in sorted([(station, 0), (former, 156)])
        for grade, rates in tables.housing.items()
    )
    officers = {2024: Decimal("316.98"), 2025: Decimal("320.78"), 2026: Decimal("328.48")}
    sheets: dict[str, list] = {
        f"Basic pay {year - 1}": [header, *last_year],
        f"Basic pay {year}": [header, *([grade, *row] for grade, row in tables.basic.items())],
        f"BAH {year}": [["Duty station", "Grade", "No dependent", "With a dependent"], *housing],
        "BAS": [
            ["Year", "Enlisted", "Officer"],
            *([at, rate, officers[at]] for at, rate in rules.ENLISTED_SUBSISTENCE.items()),
        ],
    }
    return workbook(office, "Monthly pay tables", sheets, "Basic pay and BAH are made up for this exercise.")


def _service_records(
    draw: Draw, career: _Career, true: set[str], former: str, station: str, reader: Person, today: date
) -> dict[str, bytes]:
    center = draw.office("{} Military Records Center")
    archivist, chair = draw.person("Records examiner", center), draw.person("Chair of the corrections board", center)
    who, (start, end) = {"Member": career.member.name}, career.active
    absence = f"{long_date(career.absence[0])} through {long_date(career.absence[1])}"
    ruling = (
        "The hospital’s records are for another patient. The application is denied, and the entry stands."
        if "lost time" in true
        else "The hospital’s records bear this out. The whole absence is excused, and the entry is set aside."
    )
    correction = pdf(
        center,
        "Correction to a certificate of discharge",
        who | {"Item": "Date of separation", "Reads": career.misprinted_end, "Should read": end},
        signed(archivist, after(today, -14)),
    )
    return {
        "service/discharge-certificate.pdf": pdf(
            center,
            "Certificate of discharge from active duty",
            who
            | {
                "Entered delayed entry program": after(start, -draw.randint(70, 200)),
                "Entered active duty": start,
                "Date of separation": career.misprinted_end,
                "Last station": former,
                "Unauthorized absence": f"{absence}; not made good",
            },
        ),
        "service/reserve-statement.pdf": pdf(
            center,
            "Statement of reserve service",
            who | {"Joined a reserve unit": career.reserve[0], "Last day": career.reserve[1], "Time lost": "None"},
        ),
        "service/enlistment-contract.docx": word(
            center,
            "Enlistment contract",
            who | {"Enlisted and entered active duty": career.reentered, "Term": "Six years", "Station": station},
            "I have no dependents. Since leaving the reserve I have been a civilian clerk at a federal depot.",
            signed(career.member, career.reentered),
        ),
        "service/board-ruling.pdf": pdf(
            center,
            "Ruling of the board for correction of records",
            who,
            f"The applicant says that the absence from {absence} was spent in a hospital, with no way to report it.",
            ruling,
            signed(chair, after(today, -21)),
        ),
        "mail/from-the-records-center.eml": email(
            archivist,
            reader,
            after(today, -14),
            f"Record of {career.member.name}",
            "We compared the certificate with the unit’s morning reports, and found one error. See the attached.",
            attachments={"correction.pdf": correction},
        ),
    }


def _changes(
    draw: Draw, career: _Career, true: set[str], station: str, reader: Person, today: date
) -> dict[str, bytes]:
    post = Office(station, "Garrison Headquarters", draw.address(), "garrison.example")
    county, name = draw.office("{} County Clerk", "Marriage Records"), career.member.name
    adjutant, manager = draw.person("Adjutant", post), draw.person("Housing manager", post)
    amended = "effective date" if "earlier promotion" in true else "date of rank"
    amendment = pdf(
        post,
        "Amendment of promotion orders",
        f"In the orders promoting {name}, the {amended} is changed to {long_date(career.promoted_earlier)}. "
        "Nothing else is changed.",
        signed(adjutant, after(today, -10)),
    )
    marriage = (
        f"The officiant’s return shows that the marriage took place on {long_date(career.wedding)}."
        if "married" in true
        else f"A ceremony was booked for {long_date(career.wedding)}. The license came back unused, and has expired."
    )
    quarters = f"{name} was offered a room in government quarters from {long_date(career.quarters)}, and " + (
        "moved in on that day, from a rented home. The room is still occupied."
        if "in quarters" in true
        else "declined it, with our permission. The member has rented a home in town all year."
    )
    return {
        "orders/promotion-orders.pdf": pdf(
            post,
            "Promotion orders",
            {"Member": name, "From": career.grades[0], "To": career.grades[1]}
            | {"Effective date": career.promoted, "Date of rank": career.promoted},
            f"The member has held the present grade since {career.year - 1}, and remains at {station}.",
            signed(adjutant, after(career.promoted, -24)),
        ),
        "mail/from-the-adjutant.eml": email(
            adjutant,
            reader,
            after(today, -10),
            f"Orders of {name}",
            "You should have the attached for your audit. The ceremony was held on the last Friday of June.",
            attachments={"amendment.pdf": amendment},
        ),
        "family/county-record.pdf": pdf(
            county,
            "Search of marriage records",
            {"Parties": f"{name} and {draw.person().name}", "License issued": after(career.wedding, -18)},
            marriage,
            signed(draw.person("Deputy clerk", county), after(today, -7)),
        ),
        "mail/from-housing.eml": email(manager, reader, after(today, -5), f"Housing of {name}", quarters),
    }


FAMILY = Family(
    title="Audit a service member’s dates, pay and allowances",
    function="Military pay",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "prior_years": fields.integer("Creditable service before the present enlistment: its whole years."),
        "prior_months": fields.integer("Its months, beyond those years."),
        "prior_days": fields.integer("Its days, beyond those months."),
        "pay_entry_base_date": fields.day("The right pay entry base date."),
        "months": fields.rows(
            "What was due: one row for each month under audit.",
            month=fields.choice("The month.", _MONTHS),
            basic_pay=fields.money("Basic pay due."),
            bah=fields.money("The housing allowance due."),
            bas=fields.money("The subsistence allowance due."),
        ),
        "total_paid": fields.money("Basic pay and both allowances paid for those months."),
        **BALANCE_FIELDS,
    },
)
