"""An application for an immediate FERS annuity. Twins differ in one certificate or statement."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, rounded, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import annuity as rules
from casework.office.library.rules.service_time import day_number, days_before, days_served, length_in_words

# Ages, and days in the present job, between which to draw; what is true of both twins; what is true of only one.
_SITUATIONS = {
    "a military deposit": ((60, 60), (6360, 6800), {"consent"}, "deposit paid"),
    "twenty years at 62": ((62, 64), (6330, 6600), {"injury leave"}, "early job covered"),
    "barely ten years": ((57, 59), (3620, 3670), {"consent"}, "injury leave"),
    "a spouse’s consent": ((57, 59), (9950, 10_250), {"deposit paid", "lower grade at the end"}, "consent"),
}
_MINIMUM_AGE = 57 * 12
_Period = tuple[date, date]
_GUIDE = """
    This guide restates 5 USC 8401, 8411, 8412, 8415, 8416 and 8419, and governs where it differs from them. It
    simplifies: the minimum retirement age is 57 for everyone, all work is full time, no annuity is postponed, and there
    is no supplement, tax or insurance. A correction, an audit or a certificate replaces what the application, an
    estimate or an older record says. Round each yearly amount to the cent as you go, with a half going up.

    # 1. Creditable service (8411)
    - Use 30-day months and 12-month years. A period that ends on the last day of a month ends on the 30th. Its length
      is its end less its start, plus one day.
    - Civilian service counts if retirement deductions were taken from its pay. Military service counts only if its
      deposit was paid in full before separation; a part payment earns nothing.
    - Subtract unpaid leave beyond six months in one calendar year, unless the employee was drawing workers’
      compensation for it.
    - Add the periods, then drop the odd days. These months decide eligibility and the percentage.

    # 2. Eligibility (8412), by age on the day of separation
    - Unreduced: 62 with 5 years, 60 with 20 years, or 57 with 30 years.
    - Otherwise, reduced: 57 with 10 years. Anyone else is not eligible, and both annuity amounts are zero.

    # 3. Service for the amount (8415)
    Unused sick leave adds to the amount, never to eligibility or the percentage. Multiply its hours by 360, divide by
    2,087 and drop the fraction. Add these days to the creditable service with its odd days, and only then drop the odd
    days. Annual leave adds nothing. Work this out, and the high-3, even for someone who is not eligible.

    # 4. The high-3 (8401(3))
    It is the highest average yearly basic pay over any 1,080 days in a row, in 30-day months. Weight each rate by its
    days: from its effective date up to, but not including, the next one’s. The last runs through separation. Basic pay
    includes locality pay, but no overtime or awards.

    # 5. The annuity (8415, 8416, 8419)
    - The basic annuity is the high-3, times the months of section 3 divided by 12, times 1%. Use 1.1% for someone who
      separates at 62 or later with at least 20 years.
    - A reduced annuity loses 5/12 of 1% for each full month from its start to the 62nd birthday. It starts on the
      first day of the month after separation.
    - Then take off 10% for a full survivor benefit, or 5% for a half. A married applicant gets the full one, whatever
      was elected, unless the spouse’s consent to less was signed before a notary.
    - Divide by 12, and round down to the dollar. That is the monthly annuity.
"""


@dataclass(frozen=True)
class _Career:
    """An employee's service and pay.

    `rates` holds the right yearly pay from each date, of which the history misprints one.
    """

    true: set[str]
    employee: Person
    born: date
    military: _Period
    early_job: _Period
    present_job: _Period
    leave: _Period
    rates: dict[date, int]
    misprinted: date
    sick_hours: int
    elected: str


def _draw_career(draw: Draw, situation: str, true: set[str]) -> _Career:
    ages, lengths, _, _ = _SITUATIONS[situation]
    starts = date(2026, draw.randint(5, 11), 1)
    born = date(2025 - draw.randint(*ages), draw.randint(11, 12), draw.randint(3, 27))
    hired = days_before(starts, draw.randint(*lengths))
    left = date(hired.year - 1, draw.randint(3, 9), draw.randint(2, 27))
    enlisted = date(born.year + 19, draw.randint(1, 6), draw.randint(2, 27))
    leave_year, rate, rates = draw.randint(2018, 2020), draw.randint(68_000, 118_000), {}
    raises = [date(year, 1, draw.randint(3, 14)) for year in range(2021, 2027)]
    step, last_job = date(2024, draw.randint(5, 9), draw.randint(2, 27)), date(2025, draw.randint(4, 8), 12)
    for day in sorted([*raises, step, *[last_job] * ("lower grade at the end" in true)]):
        rates[day] = rate = rate * (780 if day == last_job else draw.randint(1016, 1042)) // 1000
    return _Career(
        true=true,
        employee=draw.person("Hydrologist"),
        born=born,
        military=(enlisted, date(enlisted.year + 3, draw.randint(7, 12), draw.randint(2, 27))),
        early_job=(days_before(left, draw.randint(960, 1150)), left),
        present_job=(hired, after(starts, -1)),
        leave=(date(leave_year, 2, draw.randint(2, 14)), date(leave_year, draw.randint(11, 12), draw.randint(15, 20))),
        rates=rates,
        misprinted=step,
        sick_hours=draw.randint(820, 1900),
        elected=draw.choice(["half", "none"]),
    )


def _compute(career: _Career) -> tuple[dict[str, object], str]:
    """The answer, and its working."""
    true, separated = career.true, career.present_job[1]
    starts = after(separated, 1)
    age = (separated.year - career.born.year) * 12 + separated.month - career.born.month
    periods = {
        "Present job": (career.present_job, True),
        "Early job": (career.early_job, "early job covered" in true),
        "Military service": (career.military, "deposit paid" in true),
    }
    excess = 0 if "injury leave" in true else days_served(*career.leave) - 180
    days = sum(days_served(*period) for period, counts in periods.values() if counts) - excess
    sick = rules.sick_leave_days(career.sick_hours)
    service, months = days // 30, (days + sick) // 30
    spans = [(career.rates[day], day_number(end) - day_number(day)) for day, end in pairwise([*career.rates, starts])]
    average, percent = rules.high_three(spans), rules.percent_a_year(age, service)
    decision = rules.eligibility(age, service, _MINIMUM_AGE)
    basic = Decimal(0) if decision == "not_eligible" else rules.basic_annuity(average, months, percent)
    # The birthday falls within a month, so that month is not a full one.
    early = 62 * 12 - 1 - age if decision == "reduced" else 0
    election = career.elected if "consent" in true else "full"
    yearly = rules.after_survivor_election(rules.after_age_reduction(basic, early), election)
    amounts = (
        f"At {percent}%, the basic annuity is {usd(basic)}. It is reduced for {early} months before 62. The spouse’s "
        f"consent was {'' if 'consent' in true else 'not '}notarized, so the survivor benefit is “{election}”. That "
        f"leaves {usd(yearly)} a year, or {usd(int(yearly / 12))} a month."
    )
    working = markdown(
        [
            ["Period", "From", "To", "Length", "Counts"],
            *(
                [name, *period, length_in_words(days_served(*period)), "yes" if counts else "no"]
                for name, (period, counts) in periods.items()
            ),
        ],
        "The early job counts only if deductions were taken, and military service only if its deposit was fully paid.",
        f"The unpaid leave passes six months by {length_in_words(excess)}, which is subtracted."
        if excess
        else "The unpaid leave was on workers’ compensation, so all of it counts.",
        f"Service is {length_in_words(days)}, or {service} months. At {age // 12}, the decision is: "
        f"{decision.replace('_', ' ')}. The audited {career.sick_hours:,} hours of sick leave add {sick} days, for "
        f"{months} months.",
        [
            ["Rate from", "Yearly pay", "Days"],
            *([day, Decimal(rate), span] for day, (rate, span) in zip(career.rates, spans, strict=True)),
        ],
        f"With the corrected rate of {long_date(career.misprinted)}, the best 1,080 days average {usd(average)}. They "
        f"{'end before' if 'lower grade at the end' in true else 'run to'} the "
        f"{'move to a lower grade' if 'lower grade at the end' in true else 'separation'}.",
        amounts if basic else "No annuity is payable now.",
    )
    answer: dict[str, object] = {
        "creditable_months": service,
        "months_with_sick_leave": months,
        "high_three": average,
        "basic_annuity": basic,
        "survivor_benefit": election,
        "monthly_annuity": int(yearly / 12),
        "decision": decision,
    }
    return answer, working


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    *_, shared, differing = _SITUATIONS[situation]
    career = _draw_career(draw, situation, shared | ({differing} if twin else set()))
    office = draw.office("{} Water Survey", "Retirement and Benefits")
    chief, reader = draw.person("Benefits officer", office), draw.person("Retirement specialist", office)
    name, separated = career.employee.name, career.present_job[1]
    today = draw.working_day(after(separated, 16), after(separated, 20))
    answer, working = _compute(career)
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Retirement of {name}",
            f"{name} separated on {long_date(separated)}, and has applied for an immediate annuity. Please certify "
            "the service, decide whether one is payable, and compute it.",
            "The file is in records/. Follow our desk guide. The estimate in the file was made before anything was "
            "verified.",
        ),
        records={
            "guides/annuity-desk-guide.pdf": pdf(office, "Desk guide: an immediate FERS annuity", _GUIDE),
            **_application(draw, career, office),
            **_service_records(draw, career, office, reader, today),
            **_pay_records(draw, career, office, reader, today),
            **routine_records(draw, office, today, reader, chief),
        },
        answer=answer,
        explanation=working,
        rules=career.true,
    )


def _application(draw: Draw, career: _Career, office: Office) -> dict[str, bytes]:
    employee, separated = career.employee, career.present_job[1]
    spouse, witness = draw.person("Spouse", surname=employee.last), draw.person()
    filed = after(separated, -50)
    witnessed = (
        f"Signed and sworn before me. /s/ {witness.name}, notary public, whose commission runs through 2029."
        if "consent" in career.true
        else f"Notary’s block: left blank. Witnessed by /s/ {witness.name}, a neighbor."
    )
    years = sum(days_served(*period) for period in (career.military, career.early_job, career.present_job)) // 360
    salary = max(career.rates.values())
    return {
        "application/application.docx": word(
            office,
            "Application for immediate retirement",
            {"Name": employee.name, "Born": career.born, "Separation": separated, "Married to": spouse.name}
            | {"Survivor benefit elected": career.elected.capitalize()},
            f"I claim about {years} years of service, with my time in uniform and my first federal job.",
            signed(employee, filed),
        ),
        "application/spouse-consent.pdf": pdf(
            office,
            "Spouse’s consent to a survivor election",
            f"I freely consent to the election of {employee.name}, which gives me less than a full survivor benefit.",
            {"Survivor benefit elected": career.elected.capitalize()},
            signed(spouse, filed),
            witnessed,
        ),
        "application/estimate.pdf": pdf(
            office,
            "Informal estimate",
            {"For": employee.name, "Made": after(separated, -200), "Years, as stated": years}
            | {"Highest salary": Decimal(salary), "A month, roughly": rounded(Decimal(salary * years) / 1200, -1)},
            "This estimate rests on what the employee told us. It is not a determination.",
        ),
    }


def _service_records(draw: Draw, career: _Career, office: Office, reader: Person, today: date) -> dict[str, bytes]:
    name, true = career.employee.name, career.true
    archive, compensation = draw.office("{} Personnel Records Center"), draw.office("{} Compensation Office")
    archivist, examiner = draw.person("Archivist", archive), draw.person("Claims examiner", compensation)
    deposit, unpaid = draw.dollars(3200, 6400), draw.dollars(140, 600)
    paid = deposit if "deposit paid" in true else deposit - unpaid
    first = rounded(deposit / 2)
    deductions = (
        "Social Security tax and FERS retirement" if "early job covered" in true else "Social Security tax only"
    )
    transcript = pdf(
        archive,
        "Certified transcript of service",
        {"Employee": name, "Employer": f"{draw.place()} Forest Station", "From": career.early_job[0]}
        | {"Through": career.early_job[1], "Deductions from pay": deductions, "Refunds": "None"},
        signed(archivist, after(today, -11)),
    )
    claim = (
        "was accepted, and compensation was paid for the whole of the unpaid leave"
        if "injury leave" in true
        else "was denied, as the injury was not at work. No compensation was paid for the unpaid leave"
    )
    history = [
        [career.present_job[0], "Career appointment, with FERS deductions"],
        [career.leave[0], "First day of leave without pay"],
        [career.leave[1], "Last day of leave without pay"],
        [career.present_job[1], "Separation (last day of service)"],
    ]
    return {
        "service/service-history.pdf": pdf(
            office, "Service with this agency", {"Employee": name}, [["Date", "Event"], *history]
        ),
        "service/military-discharge.pdf": pdf(
            archive,
            "Certificate of discharge from active duty",
            {"Member": name, "Entered": career.military[0], "Last day": career.military[1]}
            | {"Character": "Honorable", "Time lost": "None", "Military retired pay": "None"},
        ),
        "service/military-deposit.xlsx": workbook(
            office,
            f"Military deposit of {name}",
            {
                "Account": [
                    ["Date", "Entry", "Amount"],
                    [date(2023, 3, 6), "Deposit due, with all interest", deposit],
                    [date(2023, 4, 3), "Payment", -first],
                    [date(2025, 10, 6), "Payment", first - paid],
                ]
            },
            "Every entry to the day of separation.",
        ),
        "mail/from-the-records-center.eml": email(
            archivist,
            reader,
            after(today, -11),
            f"Earlier service of {name}",
            "We found the pay cards for the one earlier civilian job. The transcript is attached.",
            attachments={"transcript.pdf": transcript},
        ),
        "mail/from-the-compensation-office.eml": email(
            examiner,
            reader,
            after(today, -7),
            f"Claim of {name}",
            f"The workers’ compensation claim of {career.leave[0].year} {claim}. The case is closed.",
        ),
    }


def _pay_records(draw: Draw, career: _Career, office: Office, reader: Person, today: date) -> dict[str, bytes]:
    name, auditor = career.employee.name, draw.person("Payroll auditor", office)
    printed = career.rates | {career.misprinted: career.rates[career.misprinted] - 900 * draw.randint(1, 2)}
    extras = [[year, draw.dollars(600, 5200), draw.dollars(500, 2500, 50)] for year in range(2021, 2026)]
    twice = 8 * draw.randint(24, 40)
    return {
        "pay/pay-history.xlsx": workbook(
            office,
            f"Pay of {name}",
            {
                "Rates": [
                    ["Effective", "Yearly rate, with locality pay"],
                    *([day, Decimal(rate)] for day, rate in printed.items()),
                ],
                "Other pay": [["Year", "Overtime", "Awards"], *extras],
            },
            "Every earlier rate was lower than the first one here.",
        ),
        "pay/correction.pdf": pdf(
            office,
            "Correction of a personnel action",
            {"Employee": name, "Action": f"Within-grade increase of {long_date(career.misprinted)}"}
            | {"Yearly rate should read": Decimal(career.rates[career.misprinted])},
            "The difference has been paid. Later rates were right. The pay history has not been updated.",
            signed(auditor, after(today, -30)),
        ),
        "pay/final-leave-statement.pdf": pdf(
            office,
            "Leave balances at separation",
            {"Employee": name},
            [["Leave", "Hours"], ["Annual", draw.randint(90, 240)], ["Sick", career.sick_hours + twice]],
        ),
        "mail/leave-audit.eml": email(
            auditor,
            reader,
            after(today, -3),
            f"Leave audit for {name}",
            f"When we changed payroll systems, {twice} hours of sick leave were carried over twice. Please take them "
            "off the balance on the final statement once. Annual leave is right.",
        ),
    }


FAMILY = Family(
    title="Decide and compute a retirement annuity",
    function="Federal personnel",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "creditable_months": fields.integer("Creditable service in whole months, without sick leave."),
        "months_with_sick_leave": fields.integer("Service for the amount, in whole months."),
        "high_three": fields.money("The high-3 average pay, a year."),
        "basic_annuity": fields.money("The annuity for a year, before any reduction."),
        "survivor_benefit": fields.choice(
            "The survivor benefit that applies, or would if an annuity were payable.", ["full", "half", "none"]
        ),
        "monthly_annuity": fields.money("The annuity for a month, after reductions."),
        "decision": fields.choice("Eligibility for an immediate annuity.", ["unreduced", "reduced", "not_eligible"]),
    },
)
