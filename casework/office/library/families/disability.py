"""A review of a disabled worker's family benefits. Twins differ in one finding, decision or report."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.families._balances import BALANCE_FIELDS, finding
from casework.office.library.families._earnings import (
    EARNINGS_GUIDE,
    Average,
    Earnings,
    age_at_end_of,
    birthday,
    draw_earnings,
    earnings_records,
)
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import social_security as rules

# What is true of both twins, and then what is true of only one.
_SITUATIONS = {
    "missing wages": ({"duplicate payment", "left school"}, "missing wages"),
    "an appeal of the onset": ({"returned payment", "late application"}, "earlier onset"),
    "a low earner’s student": ({"low earnings", "no young child", "returned payment"}, "left school"),
    "a spouse’s own benefit": ({"missing wages", "duplicate payment"}, "own benefit"),
}
_GUIDE = """
    This guide restates 42 USC 402, 403, 415 and 423 and 20 CFR 404.403, and governs where it differs from them.
    It simplifies: the worker is insured and still disabled, and there is no earnings test, workers’ compensation
    offset, premium, fee or waiver. A signed decision or a third party’s report outranks what a claimant says.

    # Onset and the first month (42 USC 423)
    - The onset is the date in the latest medical determination or appeal decision. Its year is the eligibility year.
    - The waiting period is five full calendar months. The month of onset is one of them only if the onset is on its
      first day. Benefits start with the next month, but no earlier than the twelfth month before the month of filing.
      The worker’s application covers the whole family from the same month.
    - Dropout years are one fifth of the elapsed years, rounded down, and at most 5.
"""
_FAMILY_GUIDE = """
    # Who is paid for a month (42 USC 402(b), (c) and (d))
    - The worker gets the PIA. Each entitled child or spouse has a full rate of 50% of the PIA.
    - An unmarried child is entitled if under 18 on the month’s last day. So is one who is 18 on that day and attended
      secondary school full time on any day of the month. College does not count.
    - A spouse under 62 is entitled only while caring for the worker’s child who is under 16 on the month’s last day.

    # The family maximum (42 USC 403(a)(6); 20 CFR 404.403)
    - It is 85% of the AIME, but no less than the PIA and no more than 150% of it, before any increase. Round down to
      the dime. The workbook’s bend points for the maximum are not used for disability.
    - The worker is never cut. The others share the maximum less the PIA equally, each up to the full rate. Round each
      share down to the dime.
    - Subtract a spouse’s own Social Security benefit from the spouse’s share, stopping at zero. Then the children
      share anew all that the worker and the spouse do not take from the maximum, each up to the full rate.
    - Last, round each person’s amount for the month down to the dollar.

    # The account
    For each person, add what was due for every month through the last one under review. Count as paid every payment
    issued for those months, less any that came back to us. The family’s balance is all that was due less all that
    was paid. It is underpaid if that is above zero, overpaid if below, and otherwise even.
"""


@dataclass(frozen=True)
class _Claim:
    """The facts in the file. `own_benefit` is the spouse's, before and from the December increase."""

    earnings: Earnings
    spouse: Person
    student: Person
    births: dict[Person, date]
    onset: date
    earlier_onset: date
    applied: date
    left_school: date
    own_benefit: tuple[Decimal, Decimal]
    last_month: date


class _Schedule(NamedTuple):
    onset: date
    average: Average
    maximum: Decimal
    months: dict[date, dict[str, int]]


def _draw_claim(draw: Draw, shared: set[str]) -> _Claim:
    year, worker = draw.choice([2023, 2024, 2025]), draw.person("Claimant")
    born = birthday(draw, year - draw.randint(42, 46))
    spouse, student, eldest, youngest = (draw.person(role, surname=worker.last) for role in ["Spouse", *["Child"] * 3])
    births = {
        worker: born,
        spouse: birthday(draw, born.year + draw.randint(-2, 2)),
        eldest: birthday(draw, year - 21),
        student: birthday(draw, year - 17, 1),
    }
    if "no young child" not in shared:
        births[youngest] = birthday(draw, year - draw.randint(6, 12))
    level = draw.randint(23_000, 25_000) if "low earnings" in shared else draw.randint(52_000, 74_000)
    late, own = "late application" in shared, draw.dollars(90, 150, 1)
    return _Claim(
        earnings=draw_earnings(draw, worker, born, year, level),
        spouse=spouse,
        student=student,
        births=births,
        onset=date(year, draw.randint(2, 3), draw.choice([1, 9, 16, 23])),
        earlier_onset=date(year - 1, draw.randint(7, 8), draw.randint(2, 27)),
        applied=draw.working_day(*(date(year + late, 3 if late else 6, day) for day in (2, 20))),
        left_school=draw.working_day(date(year + 1, 2, 3), date(year + 1, 3, 20)),
        own_benefit=(own, own + 4),
        last_month=date(year + 1, 6, 1),
    )


def _schedule(claim: _Claim, wages: dict[int, Decimal], true: set[str]) -> _Schedule:
    """What is due to each person for each month, if the named things are true."""
    earnings, onset = claim.earnings, claim.earlier_onset if "earlier onset" in true else claim.onset
    average = earnings.average(wages, onset.year, disabled=True)
    maximum = rules.disability_maximum(average.aime, average.pia)
    months, month = {}, rules.first_disability_month(onset, claim.applied)
    while month <= claim.last_month:
        pia, most = (earnings.raised(amount, onset.year, month) for amount in (average.pia, maximum))
        ages = {one: age_at_end_of(month, born) for one, born in claim.births.items() if one.role == "Child"}
        in_school = "left school" not in true or month <= claim.left_school
        rates = {one.name: pia / 2 for one, age in ages.items() if age < 18 or (one == claim.student and in_school)}
        own = {}
        if min(ages.values()) < 16:
            rates[claim.spouse.name] = pia / 2
            if "own benefit" in true:
                own[claim.spouse.name] = claim.own_benefit[month >= date(claim.onset.year, 12, 1)]
        shares = {earnings.worker.name: pia} | rules.shares_within(most - pia, rates, own)
        months[month] = {one.name: int(shares.get(one.name, 0)) for one in claim.births}
        month = rules.months_after(month, 1)
    return _Schedule(onset, average, maximum, months)


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    shared, differing = _SITUATIONS[situation]
    true = shared | ({differing} if twin else set())
    office = draw.office("{} Benefits Center", "Disability Payment Review")
    chief, reader = draw.person("Module manager", office), draw.person("Benefit authorizer", office)
    claim = _draw_claim(draw, shared)
    earnings, worker = claim.earnings, claim.earnings.worker
    today = draw.working_day(date(claim.last_month.year, 8, 10), date(claim.last_month.year, 8, 24))
    awarded = _schedule(claim, earnings.posted, set())
    right = _schedule(claim, earnings.corrected("missing wages" in true), true)

    awarded_on = max(after(claim.applied, 45), date(claim.onset.year, 10, 6))
    issued = [
        (max(rules.months_after(month, 1).replace(day=3), awarded_on), month, name, Decimal(amount))
        for month, amounts in awarded.months.items()
        for name, amount in amounts.items()
        if amount
    ]
    day, month, name, amount = draw.choice([row for row in issued if row[2] == claim.student.name][:4])
    duplicate = "duplicate payment" in true
    issued = sorted([*issued, (after(day, 11), month, name, amount)])
    numbers = draw.numbers("P-", len(issued))
    first_try = numbers[issued.index((day, month, name, amount))]
    second_try = numbers[issued.index((after(day, 11), month, name, amount))]
    returned = [] if duplicate else [first_try, second_try]
    ledger: list[list[Any]] = [
        [number, row[0], f"{row[1]:%B %Y}", *row[2:]] for number, row in zip(numbers, issued, strict=True)
    ]
    people: list[dict[str, Any]] = [
        {
            "name": one.name,
            "last_month_amount": right.months[claim.last_month][one.name],
            "total_due": total(amounts[one.name] for amounts in right.months.values()),
            "total_paid": total(row[4] for row in ledger if row[3] == one.name and row[0] not in returned),
        }
        for one in claim.births
    ]
    balance = total(row["total_due"] - row["total_paid"] for row in people)
    trace = f"Payment {second_try} was sent to replace {first_try}, which the family reported missing. " + (
        "The bank now confirms that both were credited to the account. Neither has come back to us."
        if duplicate
        else "Both had a wrong account number, and came back to us. We made no third try. No other payment came back."
    )
    records = {
        "guides/disability-desk-guide.pdf": pdf(
            office, "Desk guide: disability benefits for a family", _GUIDE, EARNINGS_GUIDE, _FAMILY_GUIDE
        ),
        "payments/payment-history.xlsx": workbook(
            office,
            f"Payments on the record of {worker.name}",
            {"Issued": [["Payment", "Issued", "For the month", "For", "Amount"], *ledger]},
            "Every payment issued for months through the review period. Returns are not posted here.",
        ),
        "claim/notice-of-award.pdf": pdf(
            office,
            "Notice of award",
            {"To": worker.name, "Date": awarded_on, "Disabled since": claim.onset}
            | {"Primary insurance amount": awarded.average.pia, "Family maximum": awarded.maximum},
            "You and the members of your family who qualify will be paid for each month early in the next. We used the "
            "earnings now posted to your record. Tell us at once if a child marries or leaves school, or if anyone "
            "gets another benefit. If you disagree with the date above, you may appeal within 60 days.",
        ),
        "mail/payment-trace.eml": email(
            draw.person("Payment trace clerk", office), reader, after(today, -6), f"Trace for {name}", trace
        ),
        **_claim_papers(draw, claim, true, office, reader, today),
        **earnings_records(draw, earnings, office, reader, today, both="missing wages" in true),
        **routine_records(draw, office, today, reader, chief),
    }
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Payment review: {worker.name}",
            f"Several papers have come in since we made the award to {worker.name}, and nobody has acted on them. "
            f"Please recompute the family’s benefits from the start through {claim.last_month:%B %Y}, set them against "
            "what we paid, and tell me where each person and the family stand.",
            "The file is in records/. Follow our desk guide, and don’t assume that the award was right.",
        ),
        records=records,
        answer={
            "aime": right.average.aime,
            "pia": right.average.pia,
            "family_maximum": right.maximum,
            "first_month": min(right.months),
            "people": people,
            "balance": balance,
            "decision": finding(balance),
        },
        explanation=_explanation(claim, true, right, people, trace, balance),
        rules=true,
    )


def _claim_papers(
    draw: Draw, claim: _Claim, true: set[str], office: Office, reader: Person, today: date
) -> dict[str, bytes]:
    worker, year = claim.earnings.worker, claim.onset.year
    school, appeals = draw.office("{} High School", "Registrar"), draw.office("{} Office of Benefit Appeals")
    registrar, judge = draw.person("Registrar", school), draw.person("Appeals judge", appeals)
    examiner, technician = draw.person("Disability examiner", office), draw.person("Claims technician", office)
    attendance = (
        f"Withdrew, and has not enrolled elsewhere. The last day of full-time attendance was "
        f"{long_date(claim.left_school)}."
        if "left school" in true
        else f"Attended full time, without a break, until graduating on June 12, {year + 1}."
    )
    ruling = (
        f"The clinic’s notes show that the claimant could not sustain work from {long_date(claim.earlier_onset)}. "
        "The later weeks at work were a failed attempt. I amend the onset to that date."
        if "earlier onset" in true
        else f"The clinic’s notes show symptoms from {long_date(claim.earlier_onset)}, but not that they kept the "
        "claimant from work by then. I affirm the onset that the examiner set."
    )
    own = (
        f"The claim was allowed, from January {year}. The monthly benefit is {usd(claim.own_benefit[0])} through "
        f"November {year}, and {usd(claim.own_benefit[1])} from December {year}, with the increase included."
        if "own benefit" in true
        else f"The claim was denied, and no benefit is payable. The {usd(claim.own_benefit[0])} a month that you may "
        "see on the screen was only an estimate."
    )
    certificate = pdf(
        school,
        "Report of attendance",
        {"Student": claim.student.name},
        attendance,
        signed(registrar, after(today, -20)),
    )
    return {
        "claim/application.docx": word(
            office,
            "Application for disability and family benefits",
            {"Worker": worker.name, "Filed": claim.applied, "Unable to work since": after(claim.earlier_onset, -35)},
            "# People for whom I apply",
            [["Name", "Relation", "Born"], *([one.name, one.role, born] for one, born in claim.births.items())],
            f"My spouse and I married in {year - 22}. The children are ours, and none has married. My spouse cares for "
            f"those who are minors, at our home. The eldest is at college. {claim.student.first} is at {school.name}, "
            f"and expects to graduate in June {year + 1}.",
            signed(worker, claim.applied),
        ),
        "claim/medical-determination.pdf": pdf(
            office,
            "Disability determination",
            {"Claimant": worker.name, "Finding": "Disabled", "Established onset": claim.onset},
            "A disorder of the spine prevents substantial work, and is expected to last. The date that the claimant "
            "gave is not supported by the evidence now in the file.",
            signed(examiner, after(claim.applied, 30)),
        ),
        "claim/appeal-decision.pdf": pdf(
            appeals,
            "Decision on appeal",
            {"Claimant": worker.name, "Issue": "The date of onset"},
            ruling,
            "This decision is final.",
            signed(judge, after(today, -16)),
        ),
        "mail/school-report.eml": email(
            registrar,
            reader,
            after(today, -20),
            f"Your inquiry about {claim.student.name}",
            "I am sorry for the delay. The report that you asked for is attached.",
            attachments={"report-of-attendance.pdf": certificate},
        ),
        "mail/spouse-record.eml": email(
            technician,
            reader,
            after(today, -8),
            f"The record of {claim.spouse.name}",
            f"{claim.spouse.name} made a separate claim for disability benefits, on their own earnings.",
            own,
        ),
        "mail/from-the-claimant.eml": email(
            worker,
            reader,
            after(today, -25),
            "Our payments",
            f"A neighbor says that each of us should get half of my amount, and that college students count too. Our "
            f"rent has gone up to {usd(draw.dollars(900, 1500, 25))}. Could you look at our case again?",
        ),
    }


def _explanation(
    claim: _Claim, true: set[str], right: _Schedule, people: list[dict[str, Any]], trace: str, balance: Decimal
) -> str:
    names = [row["name"] for row in people]
    opening = markdown(
        f"The appeal {'moved' if 'earlier onset' in true else 'left'} the onset: it is {long_date(right.onset)}. With "
        f"the application of {long_date(claim.applied)}, benefits start with {min(right.months):%B %Y}.",
        claim.earnings.finding("missing wages" in true),
    )
    rest = markdown(
        f"85% of the AIME, kept between 100% and 150% of the PIA, gives a maximum of {usd(right.maximum)}.",
        "- The eldest child is over 18 and at college, and gets nothing.",
        f"- {claim.student.name} turns 18 in January, and is paid through "
        f"{claim.left_school if 'left school' in true else claim.last_month:%B}, the last month of school.",
        "- No child is under 16, so the spouse gets nothing." if "no young child" in true else "",
        "- The spouse’s own benefit comes off the spouse’s share, and the children gain." * ("own benefit" in true),
        [["Month", *names], *([f"{month:%B %Y}", *amounts.values()] for month, amounts in right.months.items())],
        trace,
        [["Person", "Due", "Paid"], *([row["name"], row["total_due"], row["total_paid"]] for row in people)],
        f"The balance is {usd(balance)}: the family is {finding(balance)}.",
    )
    return "\n".join([opening, right.average.working, rest])


FAMILY = Family(
    title="Recompute a family’s disability benefits",
    function="Social Security and SNAP",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "aime": fields.money("The average indexed monthly earnings."),
        "pia": fields.money("The monthly primary insurance amount, before any cost-of-living increase."),
        "family_maximum": fields.money("The monthly family maximum, before any cost-of-living increase."),
        "first_month": fields.day("The first day of the first month for which a benefit is due."),
        "people": fields.rows(
            "One row for each person in the application, the worker too, even if nothing is due.",
            name=fields.text("The full name, as in the application."),
            last_month_amount=fields.money("Due for the last month under review."),
            total_due=fields.money("Due for all months under review."),
            total_paid=fields.money("Paid for those months, less returns."),
        ),
        **BALANCE_FIELDS,
    },
)
